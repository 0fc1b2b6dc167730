// Vector clocks. Each stream counts its work on a line of its own.

#ifndef CUCHECK_HOST_CHECKS_ORDER_CLOCK_H
#define CUCHECK_HOST_CHECKS_ORDER_CLOCK_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cucheck::order {

struct Moment {
  unsigned Line = 0;
  uint64_t Tick = 0;
};

/// The work that is ordered before some point.
class Clock {
public:
  uint64_t at(unsigned Line) const {
    return Line < Ticks.size() ? Ticks[Line] : 0;
  }
  bool covers(Moment M) const { return M.Tick <= at(M.Line); }
  bool covers(const Clock &Other) const {
    for (unsigned Line = 0; Line < Other.Ticks.size(); ++Line)
      if (Other.Ticks[Line] > at(Line))
        return false;
    return true;
  }

  void join(Moment M) {
    Ticks.resize(std::max<size_t>(Ticks.size(), M.Line + 1));
    Ticks[M.Line] = std::max(Ticks[M.Line], M.Tick);
  }
  void join(const Clock &Other) {
    Ticks.resize(std::max(Ticks.size(), Other.Ticks.size()));
    for (unsigned Line = 0; Line < Other.Ticks.size(); ++Line)
      Ticks[Line] = std::max(Ticks[Line], Other.Ticks[Line]);
  }

private:
  std::vector<uint64_t> Ticks;
};

} // namespace cucheck::order

#endif

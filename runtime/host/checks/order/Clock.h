// Vector clocks. Each stream has a component, which counts its operations.

#ifndef CUCHECK_HOST_CHECKS_ORDER_CLOCK_H
#define CUCHECK_HOST_CHECKS_ORDER_CLOCK_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cucheck::order {

struct Timestamp {
  unsigned Component = 0;
  uint64_t Tick = 0;
};

/// The operations that happen before some point.
class Clock {
public:
  uint64_t at(unsigned Component) const {
    return Component < Ticks.size() ? Ticks[Component] : 0;
  }
  bool covers(Timestamp M) const { return M.Tick <= at(M.Component); }
  bool covers(const Clock &Other) const {
    for (unsigned Component = 0; Component < Other.Ticks.size(); ++Component)
      if (Other.Ticks[Component] > at(Component))
        return false;
    return true;
  }

  void join(Timestamp M) {
    Ticks.resize(std::max<size_t>(Ticks.size(), M.Component + 1));
    Ticks[M.Component] = std::max(Ticks[M.Component], M.Tick);
  }
  void join(const Clock &Other) {
    Ticks.resize(std::max(Ticks.size(), Other.Ticks.size()));
    for (unsigned Component = 0; Component < Other.Ticks.size(); ++Component)
      Ticks[Component] = std::max(Ticks[Component], Other.Ticks[Component]);
  }

private:
  std::vector<uint64_t> Ticks;
};

} // namespace cucheck::order

#endif

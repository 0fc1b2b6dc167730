// Hands out parts of a range of addresses, and touches none of them.

#ifndef CUCHECK_CPU_DEVICE_RANGES_H
#define CUCHECK_CPU_DEVICE_RANGES_H

#include "Support.h"

#include <set>

namespace cucheck::cpu {

class Ranges {
public:
  Ranges(uint64_t Start, uint64_t Size) { insert(Start, Size); }

  /// The best fit, or 0 if there is none.
  uint64_t take(uint64_t Size, uint64_t Alignment) {
    for (auto It = BySize.lower_bound({Size, 0}); It != BySize.end(); ++It) {
      auto [Length, Start] = *It;
      uint64_t Skipped = alignUp(Start, Alignment) - Start;
      if (Skipped > Length - Size)
        continue;
      remove(Start);
      insert(Start, Skipped);
      insert(Start + Skipped + Size, Length - Skipped - Size);
      return Start + Skipped;
    }
    return 0;
  }

  void give(uint64_t Start, uint64_t Size) {
    Size += remove(Start + Size);
    if (const auto *Before = atOrBefore(ByStart, Start);
        Before && Before->first + Before->second == Start) {
      Start = Before->first;
      Size += remove(Start);
    }
    insert(Start, Size);
  }

private:
  void insert(uint64_t Start, uint64_t Size) {
    if (!Size)
      return;
    ByStart[Start] = Size;
    BySize.emplace(Size, Start);
  }

  /// Returns the size of the free part that began at \p Start, or 0.
  uint64_t remove(uint64_t Start) {
    auto Part = ByStart.extract(Start);
    uint64_t Size = Part ? Part.mapped() : 0;
    BySize.erase({Size, Start});
    return Size;
  }

  // The free parts, sorted in two ways.
  std::map<uint64_t, uint64_t> ByStart;
  std::set<std::pair<uint64_t, uint64_t>> BySize;
};

} // namespace cucheck::cpu

#endif

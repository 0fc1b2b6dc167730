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
  uint64_t take(uint64_t Size, uint64_t Alignment);
  void give(uint64_t Start, uint64_t Size);

private:
  void insert(uint64_t Start, uint64_t Size);
  void erase(uint64_t Start, uint64_t Size);

  // The free parts, sorted in two ways.
  std::map<uint64_t, uint64_t> ByStart;
  std::set<std::pair<uint64_t, uint64_t>> BySize;
};

} // namespace cucheck::cpu

#endif

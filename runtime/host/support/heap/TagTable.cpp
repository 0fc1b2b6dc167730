#include "support/heap/TagTable.h"

#include "support/heap/System.h"

namespace cucheck::heap {

uint32_t TagTable::intern(const void *Tag) {
  constexpr unsigned MaxProbes = 64;
  constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
  if (!Tag)
    return 0;
  uint64_t Hash = (addressOf(Tag) * GoldenRatio) >> (64 - IndexBits);
  for (unsigned Probe = 0; Probe != MaxProbes; ++Probe) {
    auto Index = static_cast<uint32_t>((Hash + Probe) % Slots.size());
    if (Index == 0)
      continue;
    const void *Seen = lookup(Index);
    if (!Seen && Slots[Index].compare_exchange_strong(Seen, Tag))
      return Index;
    if (Seen == Tag)
      return Index;
  }
  return 0;
}

} // namespace cucheck::heap

// What malloc and free in kernels use: device memory, of the size that
// cudaLimitMallocHeapSize has when it is first needed.

#ifndef CUCHECK_CPU_KERNEL_HEAP_H
#define CUCHECK_CPU_KERNEL_HEAP_H

#include "device/Context.h"
#include "device/Memory.h"

namespace cucheck::cpu {

/// Use it as Locked<Heap>.
class Heap {
public:
  /// Returns 0 if there is no room.
  uint64_t allocate(uint64_t Size, uint64_t Wanted = 1) {
    constexpr uint64_t Alignment = 16;
    if (!Free) {
      AllocationRef All = memory().allocate(
          MemoryKind::Heap, context().limit(cudaLimitMallocHeapSize));
      if (!All)
        return 0;
      Free.emplace(All->Base, All->Size);
    }
    if (Size > memory().totalBytes())
      return 0;
    // With no gap, a block's start would also be the end of the one before.
    Size = alignUp(Size + 1, Alignment);
    uint64_t Address = Free->take(Size, std::max(Wanted, Alignment));
    if (Address)
      Sizes[Address] = Size;
    return Address;
  }

  /// Returns whether \p Address was a block's.
  bool release(uint64_t Address) {
    auto Entry = Sizes.extract(Address);
    if (Entry)
      Free->give(Address, Entry.mapped());
    return !Entry.empty();
  }

  bool isInUse() const { return Free.has_value(); }
  void reset() { *this = {}; }

private:
  std::optional<Ranges> Free;
  std::map<uint64_t, uint64_t> Sizes;
};

} // namespace cucheck::cpu

#endif

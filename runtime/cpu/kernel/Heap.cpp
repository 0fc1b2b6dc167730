#include "kernel/Heap.h"

#include "device/Context.h"
#include "device/Memory.h"

namespace cucheck::cpu {

static constexpr uint64_t Alignment = 16;

uint64_t Heap::allocate(uint64_t Size, uint64_t Wanted) {
  std::lock_guard Lock(Mutex);
  if (!Free) {
    AllocationRef All = memory().allocate(
        MemoryKind::Heap, context().limit(cudaLimitMallocHeapSize));
    if (!All)
      return 0;
    Free.emplace(All->Base, All->Size);
  }
  if (Size > memory().totalBytes())
    return 0;
  Size = alignUp(std::max<uint64_t>(Size, 1), Alignment);
  uint64_t Address = Free->take(Size, std::max(Wanted, Alignment));
  if (Address)
    Sizes[Address] = Size;
  return Address;
}

bool Heap::release(uint64_t Address) {
  std::lock_guard Lock(Mutex);
  auto Entry = Sizes.extract(Address);
  if (Entry)
    Free->give(Address, Entry.mapped());
  return !Entry.empty();
}

bool Heap::isInUse() {
  std::lock_guard Lock(Mutex);
  return Free.has_value();
}

void Heap::reset() {
  std::lock_guard Lock(Mutex);
  Free.reset();
  Sizes.clear();
}

} // namespace cucheck::cpu

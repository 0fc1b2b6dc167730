#include "support/heap/HostHeap.h"

#include "support/heap/AsanHeap.h"
#include "support/heap/ProcessHeap.h"

namespace cucheck {

std::optional<HeapBlock> findHeapBlock(uintptr_t Address) {
  if (heap::TrackedHeap *Heap = heap::processHeap())
    return Heap->find(Address);
  return heap::findAsanBlock(Address);
}

void tagHeapBlock(const void *Base, const void *Tag) {
  if (heap::TrackedHeap *Heap = heap::processHeap())
    Heap->tag(addressOf(Base), Tag);
}

void setForeignFreeHook(ForeignFreeHook Hook) { heap::ProcessFreeHook = Hook; }

} // namespace cucheck

// The one tracked heap behind the process's malloc.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_PROCESSHEAP_H
#define CUCHECK_HOST_SUPPORT_HEAP_PROCESSHEAP_H

#include "support/heap/Allocator.h"
#include "support/heap/TrackedHeap.h"

#include <atomic>

namespace cucheck::heap {

extern std::atomic<TrackedHeap *> ProcessHeap;
extern std::atomic<ForeignFreeHook> ProcessFreeHook;

/// Null while blocks are not being tracked.
inline TrackedHeap *processHeap() {
  return ProcessHeap.load(std::memory_order_acquire);
}

/// Starts tracking if that is safe. Earlier blocks stay unknown.
void startTracking();

/// Runs \p Allocate on the real allocator, to get \p Size bytes.
template <typename Function> void *allocate(size_t Size, Function Allocate) {
  if (TrackedHeap *Heap = processHeap())
    return Heap->allocate(Size, Allocate);
  return Allocate(nextAllocator());
}

void deallocate(void *Pointer, const void *Caller);
void *reallocate(void *Pointer, size_t Size, const void *Caller);

} // namespace cucheck::heap

#endif

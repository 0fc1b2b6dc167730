// The one tracked heap behind the process's malloc.
//
// Code that runs inside malloc has no thread_local variables. The usual way to
// reach one may call malloc and free, and the other way needs room that dlopen
// may not have.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_PROCESSHEAP_H
#define CUCHECK_HOST_SUPPORT_HEAP_PROCESSHEAP_H

#include "support/heap/TrackedHeap.h"

namespace cucheck::heap {

inline std::atomic<TrackedHeap *> ProcessHeap;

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

/// A block as AddressSanitizer knows it, if its malloc is in use. It has no
/// tag.
std::optional<HeapBlock> findAsanBlock(uintptr_t Address);

//===-- Interposition.cpp -------------------------------------------------===//

/// Whether the process's allocation functions all resolve to this library, and
/// glibc's come next. Other allocators have more ways to release a block
/// (dallocx, tc_free, their own operator delete), which would leave stale
/// records.
bool interposesOnGlibc();

/// Brings that about in a process that uses glibc's directly, as one does that
/// loaded this library by dlopen. Returns whether it worked.
bool interposeLate();

/// Called by the free interposer until tracking starts.
void recordFreeArrived();

} // namespace cucheck::heap

#endif

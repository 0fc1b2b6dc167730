#include "support/heap/ProcessHeap.h"

#include <dlfcn.h>
#include <pthread.h>

namespace cucheck::heap {

static std::atomic<ForeignFreeHook> ProcessFreeHook;

static bool installForkHandlers() {
  // Several threads may fork at once.
  static std::atomic<unsigned> Forks;
  auto Before = [] {
    ++Forks;
    ForkingFrom = getpid();
  };
  auto InParent = [] {
    if (--Forks == 0)
      ForkingFrom = 0;
  };
  auto InChild = [] {
    if (TrackedHeap *Heap = processHeap())
      Heap->recoverInChild();
    Forks = 0;
    ForkingFrom = 0;
  };
  return pthread_atfork(Before, InParent, InChild) == 0;
}

void startTracking() {
  ErrnoGuard Guard;
  bool IsLate = !interposesOnGlibc();
  // Never destroyed: free is called until the process is gone.
  if ((!IsLate || interposeLate()) && installForkHandlers())
    if (void *Storage = mapPages(sizeof(TrackedHeap)))
      ProcessHeap = new (Storage) TrackedHeap(nextAllocator(), ProcessFreeHook,
                                              /*MayMissFrees=*/IsLate);
  dlerror();
}

void deallocate(void *Pointer, const void *Caller) {
  if (TrackedHeap *Heap = processHeap()) {
    Heap->deallocate(Pointer, addressOf(Caller));
    return;
  }
  recordFreeArrived();
  nextAllocator().Free(Pointer);
}

void *reallocate(void *Pointer, size_t Size, const void *Caller) {
  if (TrackedHeap *Heap = processHeap())
    return Heap->reallocate(Pointer, Size, addressOf(Caller));
  return nextAllocator().Realloc(Pointer, Size);
}

} // namespace cucheck::heap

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

#include "support/heap/ProcessHeap.h"

#include "support/Basics.h"
#include "support/heap/Guarded.h"
#include "support/heap/Interposition.h"
#include "support/heap/System.h"

#include <dlfcn.h>
#include <new>
#include <pthread.h>
#include <unistd.h>

namespace cucheck::heap {

std::atomic<TrackedHeap *> ProcessHeap;
std::atomic<ForeignFreeHook> ProcessFreeHook;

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

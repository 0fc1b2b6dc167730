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

int allocateAligned(void **Result, size_t Alignment, size_t Size) {
  int Error = 0;
  allocate(Size, [&](const Allocator &Real) {
    Error = Real.PosixMemalign(Result, Alignment, Size);
    return Error ? nullptr : *Result;
  });
  return Error;
}

void *allocatePages(size_t Size) {
  size_t Mask = pageSize() - 1;
  return allocate((Size + Mask) & ~Mask,
                  [=](const Allocator &Real) { return Real.Pvalloc(Size); });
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

void *reallocateArray(void *Pointer, size_t Count, size_t Size,
                      const void *Caller) {
  size_t Bytes = 0;
  if (!processHeap() || __builtin_mul_overflow(Count, Size, &Bytes))
    return nextAllocator().ReallocArray(Pointer, Count, Size);
  return reallocate(Pointer, Bytes, Caller);
}

size_t usableSize(void *Pointer) {
  if (TrackedHeap *Heap = processHeap())
    return Heap->usableSize(Pointer);
  return nextAllocator().UsableSize(Pointer);
}

} // namespace cucheck::heap

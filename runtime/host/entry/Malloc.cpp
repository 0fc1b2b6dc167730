// Interposes on the C allocation functions, which operator new and operator
// delete also reach. The latter jumps to free, so free sees its caller.

#include "support/heap/ProcessHeap.h"

#include <malloc.h>

using namespace cucheck;
using heap::Allocator;

[[gnu::constructor(101)]] static void startHeap() { heap::startTracking(); }

#define CUCHECK_INTERPOSER extern "C" __attribute__((visibility("default")))

CUCHECK_INTERPOSER void *malloc(size_t Size) noexcept {
  return heap::allocate(Size,
                        [=](const Allocator &A) { return A.Malloc(Size); });
}

CUCHECK_INTERPOSER void *calloc(size_t Count, size_t Size) noexcept {
  return heap::allocate(
      Count * Size, [=](const Allocator &A) { return A.Calloc(Count, Size); });
}

CUCHECK_INTERPOSER void *realloc(void *Pointer, size_t Size) noexcept {
  return heap::reallocate(Pointer, Size, __builtin_return_address(0));
}

CUCHECK_INTERPOSER void *reallocarray(void *Pointer, size_t Count,
                                      size_t Size) noexcept {
  size_t Bytes = 0;
  if (!heap::processHeap() || __builtin_mul_overflow(Count, Size, &Bytes))
    return heap::nextAllocator().ReallocArray(Pointer, Count, Size);
  return heap::reallocate(Pointer, Bytes, __builtin_return_address(0));
}

CUCHECK_INTERPOSER void free(void *Pointer) noexcept {
  heap::deallocate(Pointer, __builtin_return_address(0));
}

CUCHECK_INTERPOSER void *memalign(size_t Alignment, size_t Size) noexcept {
  return heap::allocate(
      Size, [=](const Allocator &A) { return A.Memalign(Alignment, Size); });
}

CUCHECK_INTERPOSER void *aligned_alloc(size_t Alignment, size_t Size) noexcept {
  return heap::allocate(Size, [=](const Allocator &A) {
    return A.AlignedAlloc(Alignment, Size);
  });
}

CUCHECK_INTERPOSER int posix_memalign(void **Result, size_t Alignment,
                                      size_t Size) noexcept {
  int Error = 0;
  heap::allocate(Size, [&](const Allocator &A) {
    Error = A.PosixMemalign(Result, Alignment, Size);
    return Error ? nullptr : *Result;
  });
  return Error;
}

CUCHECK_INTERPOSER void *valloc(size_t Size) noexcept {
  return heap::allocate(Size,
                        [=](const Allocator &A) { return A.Valloc(Size); });
}

CUCHECK_INTERPOSER void *pvalloc(size_t Size) noexcept {
  size_t Mask = pageSize() - 1;
  return heap::allocate((Size + Mask) & ~Mask,
                        [=](const Allocator &A) { return A.Pvalloc(Size); });
}

CUCHECK_INTERPOSER size_t malloc_usable_size(void *Pointer) noexcept {
  heap::TrackedHeap *Heap = heap::processHeap();
  return Heap ? Heap->usableSize(Pointer)
              : heap::nextAllocator().UsableSize(Pointer);
}

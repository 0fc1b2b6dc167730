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
  return heap::reallocateArray(Pointer, Count, Size,
                               __builtin_return_address(0));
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
  return heap::allocateAligned(Result, Alignment, Size);
}

CUCHECK_INTERPOSER void *valloc(size_t Size) noexcept {
  return heap::allocate(Size,
                        [=](const Allocator &A) { return A.Valloc(Size); });
}

CUCHECK_INTERPOSER void *pvalloc(size_t Size) noexcept {
  return heap::allocatePages(Size);
}

CUCHECK_INTERPOSER size_t malloc_usable_size(void *Pointer) noexcept {
  return heap::usableSize(Pointer);
}

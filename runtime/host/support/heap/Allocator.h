// The allocator that the interposers forward to.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_ALLOCATOR_H
#define CUCHECK_HOST_SUPPORT_HEAP_ALLOCATOR_H

#include <cstddef>

namespace cucheck::heap {

struct Allocator {
  void *(*Malloc)(size_t);
  void *(*Calloc)(size_t, size_t);
  void *(*Realloc)(void *, size_t);
  void *(*ReallocArray)(void *, size_t, size_t);
  void (*Free)(void *);
  void *(*Memalign)(size_t, size_t);
  void *(*AlignedAlloc)(size_t, size_t);
  int (*PosixMemalign)(void **, size_t, size_t);
  void *(*Valloc)(size_t);
  void *(*Pvalloc)(size_t);
  size_t (*UsableSize)(void *);
};

/// The definitions that follow this library's in the symbol search order, or
/// else glibc's.
const Allocator &nextAllocator();

} // namespace cucheck::heap

#endif

// The allocator that the interposers forward to.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_ALLOCATOR_H
#define CUCHECK_HOST_SUPPORT_HEAP_ALLOCATOR_H

#include <cerrno>
#include <cstddef>

namespace cucheck::heap {

template <typename... Args> void *refuse(Args...) {
  errno = ENOMEM;
  return nullptr;
}

/// By default, it has no memory to give.
struct Allocator {
  void *(*Malloc)(size_t) = refuse;
  void *(*Calloc)(size_t, size_t) = refuse;
  void *(*Realloc)(void *, size_t) = refuse;
  void *(*ReallocArray)(void *, size_t, size_t) = refuse;
  void (*Free)(void *) = [](void *) {};
  void *(*Memalign)(size_t, size_t) = refuse;
  void *(*AlignedAlloc)(size_t, size_t) = refuse;
  int (*PosixMemalign)(void **, size_t, size_t) = [](auto...) {
    return ENOMEM;
  };
  void *(*Valloc)(size_t) = refuse;
  void *(*Pvalloc)(size_t) = refuse;
  size_t (*UsableSize)(void *) = [](void *) { return size_t{0}; };
};

/// The definitions that follow this library's in the symbol search order, or
/// else glibc's.
const Allocator &nextAllocator();

} // namespace cucheck::heap

#endif

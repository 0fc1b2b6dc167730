// The process's address space. These functions keep errno, and are safe inside
// malloc and in a signal handler.

#ifndef CUCHECK_HOST_SUPPORT_PAGES_H
#define CUCHECK_HOST_SUPPORT_PAGES_H

#include "support/Basics.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace cucheck {

inline size_t pageSize() { return static_cast<size_t>(getpagesize()); }

/// Zeroed memory that costs nothing until touched, or null.
inline void *mapPages(size_t Bytes) {
  ErrnoGuard Guard;
  void *Pages = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Pages == MAP_FAILED ? nullptr : Pages;
}

inline void unmapPages(void *Pages, size_t Bytes) {
  if (Pages)
    munmap(Pages, Bytes);
}

/// Gives back the whole pages in a range but keeps its addresses.
inline bool discardPages(uintptr_t Base, size_t Bytes) {
  uintptr_t Mask = pageSize() - 1;
  uintptr_t Begin = (Base + Mask) & ~Mask;
  uintptr_t End = (Base + Bytes) & ~Mask;
  if (Begin >= End)
    return true;
  ErrnoGuard Guard;
  return madvise(toPointer(Begin), End - Begin, MADV_DONTNEED) == 0;
}

/// Finds out without touching the memory.
inline bool isHostReadable(uintptr_t Address) {
  // Linux reads the signal set, and fails with EFAULT where a load would crash,
  // before it rejects the invalid operation.
  constexpr int NoOperation = -1;
  constexpr uintptr_t SetBytes = 8;
  uintptr_t Word = Address & -SetBytes;
  ErrnoGuard Guard;
  return Word &&
         syscall(SYS_rt_sigprocmask, NoOperation, Word, nullptr, SetBytes) !=
             0 &&
         errno != EFAULT;
}

} // namespace cucheck

#endif

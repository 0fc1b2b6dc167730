#include "support/heap/System.h"
#include "support/Basics.h"

#include <sys/mman.h>
#include <unistd.h>

namespace cucheck::heap {

size_t pageSize() { return static_cast<size_t>(getpagesize()); }

void *mapPages(size_t Bytes) {
  ErrnoGuard Guard;
  void *Pages = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Pages == MAP_FAILED ? nullptr : Pages;
}

void unmapPages(void *Pages, size_t Bytes) {
  if (Pages)
    munmap(Pages, Bytes);
}

bool discardPages(uintptr_t Base, size_t Bytes) {
  uintptr_t Mask = pageSize() - 1;
  uintptr_t Begin = (Base + Mask) & ~Mask;
  uintptr_t End = (Base + Bytes) & ~Mask;
  if (Begin >= End)
    return true;
  ErrnoGuard Guard;
  return madvise(toPointer(Begin), End - Begin, MADV_DONTNEED) == 0;
}

} // namespace cucheck::heap

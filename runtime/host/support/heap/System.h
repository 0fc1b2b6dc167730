// What code that runs inside malloc needs from the system.
//
// Such code has no thread_local variables. The usual way to reach one may call
// malloc and free, and the other way needs room that dlopen may not have.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_SYSTEM_H
#define CUCHECK_HOST_SUPPORT_HEAP_SYSTEM_H

#include "support/Basics.h"

#include <cstddef>
#include <cstdint>

namespace cucheck::heap {

inline void *toPointer(uintptr_t Address) {
  return reinterpret_cast<void *>(Address);
}

size_t pageSize();

/// Zeroed memory that costs nothing until touched, or null. Keeps errno.
void *mapPages(size_t Bytes);
void unmapPages(void *Pages, size_t Bytes);

/// Gives back the whole pages in a range but keeps its addresses. Keeps errno.
bool discardPages(uintptr_t Base, size_t Bytes);

} // namespace cucheck::heap

#endif

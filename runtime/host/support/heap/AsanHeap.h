// Heap blocks as AddressSanitizer knows them, when its malloc is in use.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_ASANHEAP_H
#define CUCHECK_HOST_SUPPORT_HEAP_ASANHEAP_H

#include "support/heap/HostHeap.h"

namespace cucheck::heap {

/// Finds nothing in a process without AddressSanitizer. Blocks have no tag.
std::optional<HeapBlock> findAsanBlock(uintptr_t Address);

} // namespace cucheck::heap

#endif

// What cudart and the driver share of allocation.

#ifndef CUCHECK_CPU_API_ALLOCATE_H
#define CUCHECK_CPU_API_ALLOCATE_H

#include "device/Memory.h"

namespace cucheck::cpu {

void *allocate(MemoryKind Kind, size_t Size, unsigned Flags = 0);
void freeDevice(const void *Pointer);
void freeHost(const void *Pointer);
void freeFromPool(const void *Pointer);
/// What a kernel calls pinned or registered memory: the same as the host does.
void *devicePointer(void *Host);

} // namespace cucheck::cpu

#endif

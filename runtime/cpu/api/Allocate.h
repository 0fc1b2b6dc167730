// Allocation and release, for both the cudart and the driver functions.

#ifndef CUCHECK_CPU_API_ALLOCATE_H
#define CUCHECK_CPU_API_ALLOCATE_H

#include "device/Memory.h"

namespace cucheck::cpu {

void *allocate(MemoryKind Kind, size_t Size, unsigned Flags = 0);
void freeDevice(const void *Pointer);
void freeHost(const void *Pointer);
void freeFromPool(const void *Pointer);
/// The device's address of pinned or registered memory. It equals the host's.
void *devicePointer(void *Host);

} // namespace cucheck::cpu

#endif

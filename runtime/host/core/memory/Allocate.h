// Calls that bring memory into being.

#ifndef CUCHECK_HOST_CORE_MEMORY_ALLOCATE_H
#define CUCHECK_HOST_CORE_MEMORY_ALLOCATE_H

#include "core/ApiCall.h"
#include "core/memory/Allocation.h"

namespace cucheck {

/// The program's own call, for the given number of bytes.
using RealAllocation = FunctionRef<cudaError_t(size_t)>;

cudaError_t allocate(ApiCall &C, Memory Kind, void **Out, size_t Size,
                     RealAllocation Real);
cudaError_t allocateAsync(ApiCall &C, void **Out, size_t Size,
                          cudaStream_t Stream, RealCall Real);
cudaError_t allocatePitched(ApiCall &C, void **Out, const size_t *Pitch,
                            size_t Rows, RealCall Real);
cudaError_t openIpcHandle(ApiCall &C, void **Out, RealCall Real);
cudaError_t registerHost(ApiCall &C, void *Pointer, size_t Size, RealCall Real);
cudaError_t locateSymbol(ApiCall &C, void **Out, const void *Symbol,
                         RealCall Real);

/// Makes the call, and again without the quarantine if memory has run out.
cudaError_t allocateWithRoom(const ApiCall &C, RealCall Real);

} // namespace cucheck

#endif

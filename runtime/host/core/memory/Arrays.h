// CUDA arrays. Their handles cannot be confirmed with the driver, and unchecked
// code can make them too, so the records mostly explain what CUDA has rejected.

#ifndef CUCHECK_HOST_CORE_MEMORY_ARRAYS_H
#define CUCHECK_HOST_CORE_MEMORY_ARRAYS_H

#include "core/ApiCall.h"
#include "core/copy/CopyRequest.h"
#include "core/memory/Allocation.h"

#include <optional>

namespace cucheck {

/// \p Out is where the call puts the handle, of an array or a mipmapped one.
cudaError_t allocateArray(ApiCall &C, Memory Kind, const void *Out,
                          const cudaChannelFormatDesc *Format,
                          cudaExtent Extent, RealCall Real);
cudaError_t releaseArray(ApiCall &C, Memory Kind, const void *Handle,
                         RealCall Real);

/// For a call that returns the handle of a part of some array in \p Out.
cudaError_t borrowArray(ApiCall &C, const cudaArray_t *Out, RealCall Real);

/// The live array whose handle is \p Handle, or null.
AllocationRef findArray(uintptr_t Handle);

/// In bytes; 0 if it is not known.
size_t arrayElementSize(cudaArray_const_t Array);

/// For a copy that CUDA has rejected: whether \p End is an array, and why.
std::optional<Report> findArrayMisuse(const ApiCall &C, const CopyEnd &End,
                                      const CopyShape &Shape);

/// Those whose context still exists.
std::vector<AllocationRef> liveArrays();

} // namespace cucheck

#endif

// Keeps the shadow of global memory in step with the host's calls. Call these
// without the state lock. They do nothing unless a module has the init check.

#ifndef CUCHECK_HOST_CHECKS_INIT_SHADOWS_H
#define CUCHECK_HOST_CHECKS_INIT_SHADOWS_H

#include "core/ApiCall.h"
#include "core/copy/CopyRequest.h"
#include "core/memory/Allocation.h"

#include <optional>

namespace cucheck {

/// Marks the new allocation at \p Address as unwritten: at once, or else when
/// \p Stream gets there.
void shadowAllocation(const ApiCall &C, const void *Address,
                      std::optional<cudaStream_t> Stream = std::nullopt);

/// For a free. With \p MayWait, the call waits for the device anyway.
void releaseShadow(Allocation &A, bool MayWait);

/// Before a copy or a memset that runs in \p Stream.
void shadowCopy(const ApiCall &C, const CopyRequest &Request,
                cudaStream_t Stream);

/// The checks must never be why an allocation of \p Size bytes fails. Ends them
/// in the current context if that makes room, and returns whether it did.
bool giveUpShadows(size_t Size);

} // namespace cucheck

#endif

// Calls that give memory back.

#ifndef CUCHECK_HOST_CORE_MEMORY_RELEASE_H
#define CUCHECK_HOST_CORE_MEMORY_RELEASE_H

#include "core/ApiCall.h"
#include "core/memory/Allocation.h"

#include <optional>

namespace cucheck {

enum class Deallocator { Free, FreeHost, Unregister, Close };

cudaError_t release(ApiCall &C, Deallocator With, void *Pointer, RealCall Real);
cudaError_t releaseAsync(ApiCall &C, void *Pointer, cudaStream_t Stream,
                         RealCall Real);

cudaError_t closeIpcHandle(ApiCall &C, void *Pointer, RealCall Real);

/// What is wrong with releasing \p A by \p Address.
std::optional<Report> findReleaseMisuse(const ApiCall &C, Deallocator With,
                                        uintptr_t Address, const Allocation &A);
Report wrongDeallocator(const Place &At, std::string_view Callee,
                        const Allocation &A, std::string_view Name);
Report doubleFree(const Place &At, const Allocation &A, std::string_view Name);

/// Sees what is given to free or delete that is no heap block. Returns true if
/// it is CUDA's memory, which the host allocator must not get.
bool interceptHostFree(void *Pointer);

} // namespace cucheck

#endif

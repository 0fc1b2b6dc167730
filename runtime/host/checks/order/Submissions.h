// Calls that put copies, kernels and frees into streams. Use them only while
// isTracked(), after the call's other checks, and without a lock.

#ifndef CUCHECK_HOST_CHECKS_ORDER_SUBMISSIONS_H
#define CUCHECK_HOST_CHECKS_ORDER_SUBMISSIONS_H

#include "checks/order/Tracking.h"
#include "core/copy/CopyRequest.h"
#include "core/launch/Kernels.h"
#include "core/launch/Launch.h"
#include "core/memory/Allocation.h"

#include <optional>

namespace cucheck::order {

/// Makes the call. \p Stream is resolved, and missing for a blocking form.
cudaError_t submitCopy(const ApiCall &C, const CopyRequest &Request,
                       std::optional<cudaStream_t> Stream, RealCall Real);
cudaError_t submitBatch(const ApiCall &C,
                        const std::vector<CopyRequest> &Requests,
                        cudaStream_t Stream, RealCall Real);

/// A clone that records its accesses, and its last parameters.
struct TracingClone {
  CUfunction Function = nullptr;
  std::vector<uint64_t> Words;
};

/// Has \p Launch make the launch, with the given clone, if any, in place of
/// \p Chosen. That is null if the kernel itself is to run.
cudaError_t submitLaunch(const ApiCall &C, const LaunchRequest &Request,
                         const std::shared_ptr<const Kernel> &Code,
                         CUfunction Chosen,
                         FunctionRef<cudaError_t(TracingClone &)> Launch);

/// Before the call. \p Freed is null if it is not tracked, and \p Stream is
/// missing for a blocking form.
void submitFree(const ApiCall &C, const AllocationRef &Freed,
                std::optional<cudaStream_t> Stream);

void noteAllocation(const Allocation &New);

/// False if no kernel that is under way can be waiting for later work.
bool mayHaveWaiters();

} // namespace cucheck::order

#endif

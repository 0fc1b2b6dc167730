// Launches the kernel that works on the shadow of a range of memory. The plugin
// puts it into each module that has kernels and the init check.

#ifndef CUCHECK_HOST_CHECKS_INIT_RANGEJOBS_H
#define CUCHECK_HOST_CHECKS_INIT_RANGEJOBS_H

#include "core/ApiCall.h"
#include "core/Driver.h"
#include "core/memory/Region.h"
#include "cucheck/abi/Shadow.h"

namespace cucheck {

/// The current context's, or null. Call it without the state lock.
CUfunction findRangeKernel(const ApiCall &C);

/// \p What is one of abi::shadow::RangeJob's.
abi::shadow::RangeJob rangeJob(uint32_t What, const Region &Target,
                               const Region &Source = {});

bool launchRangeJob(CUfunction Kernel, abi::shadow::RangeJob Job,
                    CUstream Stream);

/// Whether the current context's own stream gets to run a job soon. It may be
/// behind work that fills the device, or its queue, and waits for this thread.
/// Call it without the state lock.
bool canRunOwnJobs(CUfunction Kernel);

} // namespace cucheck

#endif

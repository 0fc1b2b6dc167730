// Explains in numbers why a launch failed.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_LAUNCHERRORS_H
#define CUCHECK_HOST_CHECKS_ERRORS_LAUNCHERRORS_H

#include "checks/errors/ErrorReports.h"
#include "core/Driver.h"
#include "core/launch/Kernels.h"
#include "core/launch/LaunchRequest.h"

#include <set>

namespace cucheck {

/// \p Code may be null.
Explanation explainLaunchError(const ApiCall &C, const LaunchRequest &Request,
                               const Kernel *Code, cudaError_t Error);

/// The same for cudaFuncSetAttribute.
Explanation explainAttributeError(const ApiCall &C, cudaFuncAttribute Which,
                                  int Value, cudaError_t Error);

/// The architectures, 90 for sm_90, that the kernel was built for. Empty if
/// that cannot be found out.
std::set<unsigned> builtArchitectures(const void *Stub);

/// For a launch that failed with \p Error. \p Entry may be null.
std::optional<Cause> findExceededLimit(const LaunchRequest &Request,
                                       CUdevice Device, CUfunction Entry,
                                       cudaError_t Error);

} // namespace cucheck

#endif

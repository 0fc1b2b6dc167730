// Explains in numbers why a launch failed.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_LAUNCHERRORS_H
#define CUCHECK_HOST_CHECKS_ERRORS_LAUNCHERRORS_H

#include "checks/errors/ErrorReports.h"
#include "core/launch/Kernels.h"
#include "core/launch/LaunchRequest.h"

namespace cucheck {

/// \p Code may be null.
Explanation explainLaunchError(const ApiCall &C, const LaunchRequest &Request,
                               const Kernel *Code, cudaError_t Error);

/// The same for cudaFuncSetAttribute.
Explanation explainAttributeError(const ApiCall &C, cudaFuncAttribute Which,
                                  int Value, cudaError_t Error);

} // namespace cucheck

#endif

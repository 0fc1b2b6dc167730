// Explains in numbers why a launch failed.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_LAUNCHERRORS_H
#define CUCHECK_HOST_CHECKS_ERRORS_LAUNCHERRORS_H

#include "core/launch/Kernels.h"
#include "core/launch/Launch.h"

namespace cucheck {

/// Empty if there is no more to say than the error does. \p Code may be null.
Explanation explainLaunchError(const ApiCall &C, const LaunchRequest &Request,
                               const Kernel *Code, cudaError_t Error);

/// The same for cudaFuncSetAttribute.
Explanation explainAttributeError(const ApiCall &C, cudaFuncAttribute Which,
                                  int Value, cudaError_t Error);

} // namespace cucheck

#endif

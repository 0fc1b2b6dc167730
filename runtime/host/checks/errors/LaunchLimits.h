// Finds the limit that a launch has exceeded.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_LAUNCHLIMITS_H
#define CUCHECK_HOST_CHECKS_ERRORS_LAUNCHLIMITS_H

#include "checks/errors/ErrorReports.h"
#include "core/Driver.h"
#include "core/launch/LaunchRequest.h"

namespace cucheck {

/// For a launch that failed with \p Error. \p Entry may be null.
std::optional<Cause> findExceededLimit(const LaunchRequest &Request,
                                       CUdevice Device, CUfunction Entry,
                                       cudaError_t Error);

} // namespace cucheck

#endif

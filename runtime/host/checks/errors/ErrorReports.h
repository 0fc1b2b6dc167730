// Explains CUDA's error codes.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_ERRORREPORTS_H
#define CUCHECK_HOST_CHECKS_ERRORS_ERRORREPORTS_H

#include "core/ErrorCodes.h"
#include "core/Operation.h"

#include <functional>
#include <optional>

namespace cucheck {

/// Builds the report of a failure, once it is known whether the program has
/// ignored it.
using Explanation = std::function<Report(bool WasIgnored)>;

bool meansNoGpu(cudaError_t Error);

/// What a call's arguments show about its failure.
struct Cause {
  std::string Problem;
  std::string Remedy;
};

/// The end of the sentence that says what failed.
inline const char *outcome(bool WasIgnored) {
  return WasIgnored ? ", and the program did not check" : "";
}

/// "cudaErrorInvalidValue (invalid argument)"
std::string errorText(const ApiCall &C);

/// The explanation for any call that has failed, with any error.
Explanation explainError(const ApiCall &C,
                         const std::optional<Cause> &Known = std::nullopt,
                         bool IsCopy = false);

/// The architectures, 90 for sm_90, that the kernel was built for. Empty if
/// that cannot be found out.
std::set<unsigned> builtArchitectures(const void *Stub);

/// For a launch that failed with \p Error. \p Entry may be null.
std::optional<Cause> findExceededLimit(const LaunchRequest &Request,
                                       CUdevice Device, CUfunction Entry,
                                       cudaError_t Error);

/// For a kernel that failed after the program's last CUDA call.
Report explainFailureAtExit(cudaError_t Error);

} // namespace cucheck

#endif

// Explains CUDA's error codes.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_ERRORREPORTS_H
#define CUCHECK_HOST_CHECKS_ERRORS_ERRORREPORTS_H

#include "core/ApiCall.h"
#include "core/ErrorCodes.h"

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
std::string errorText(const ApiCall &C, cudaError_t Error);

/// The explanation for any call, and any error.
Explanation explainError(const ApiCall &C, cudaError_t Error,
                         const std::optional<Cause> &Known = std::nullopt,
                         bool IsCopy = false);

/// For a kernel that failed after the program's last CUDA call.
Report explainFailureAtExit(cudaError_t Error);

} // namespace cucheck

#endif

// Calls that concern a whole device.

#ifndef CUCHECK_HOST_CORE_DEVICES_H
#define CUCHECK_HOST_CORE_DEVICES_H

#include "core/ApiCall.h"

#include <optional>

namespace cucheck {

/// Waits for \p Stream, or without one, for the device.
cudaError_t synchronize(ApiCall &C, RealCall Real,
                        std::optional<cudaStream_t> Stream = std::nullopt);

cudaError_t resetDevice(ApiCall &C, RealCall Real);

/// Counts what the quarantine holds as free.
cudaError_t getMemoryInfo(ApiCall &C, size_t *Free, RealCall Real);

/// For a function that has no wrapper.
void observe(ApiCall &C, cudaError_t Result);

/// Before a call into the driver or a library, which may use any buffer and
/// launch any kernel whose address it was given.
void beforeForeignCall();

} // namespace cucheck

#endif

// CUDA's calls on streams and events. Each is given the result of the call and
// returns it, unless it takes the call itself.

#ifndef CUCHECK_HOST_CHECKS_ORDER_CALLS_H
#define CUCHECK_HOST_CHECKS_ORDER_CALLS_H

#include "core/ApiCall.h"

#include <optional>

namespace cucheck::order {

cudaError_t createStream(const ApiCall &C, const cudaStream_t *Out,
                         unsigned Flags, cudaError_t Result);
cudaError_t destroyStream(cudaStream_t Stream, RealCall Real);
cudaError_t createEvent(const cudaEvent_t *Out, unsigned Flags,
                        cudaError_t Result);
cudaError_t destroyEvent(cudaEvent_t Event, RealCall Real);

cudaError_t record(const ApiCall &C, cudaEvent_t Event, cudaStream_t Stream,
                   unsigned Flags, cudaError_t Result);
cudaError_t waitFor(const ApiCall &C, cudaEvent_t Event, cudaStream_t Stream,
                    unsigned Flags, cudaError_t Result);
/// For work that changes no data.
cudaError_t enqueue(const ApiCall &C, cudaStream_t Stream, cudaError_t Result);

/// Without a stream, for the device.
cudaError_t await(const ApiCall &C, std::optional<cudaStream_t> Stream,
                  cudaError_t Result);
cudaError_t awaitEvent(cudaEvent_t Event, cudaError_t Result);
/// A query tells the program something only if it looks at the answer.
cudaError_t query(const ApiCall &C, cudaStream_t Stream, cudaError_t Result);
cudaError_t queryEvent(const ApiCall &C, cudaEvent_t Event, cudaError_t Result);

cudaError_t resetDevice(RealCall Real);

/// At the end of every call, while isTracked().
void finishCall(const ApiCall &C);

} // namespace cucheck::order

#endif

// What a stream is being captured into.

#ifndef CUCHECK_HOST_CORE_GRAPH_CAPTURE_H
#define CUCHECK_HOST_CORE_GRAPH_CAPTURE_H

#include <cuda_runtime_api.h>

namespace cucheck {

struct Capture {
  /// Null if the stream is not being captured, or that cannot be told.
  cudaGraph_t Graph = nullptr;
  /// The node that the stream's next one will follow, if there is just one.
  cudaGraphNode_t Latest = nullptr;
};

Capture captureOf(cudaStream_t Stream);

} // namespace cucheck

#endif

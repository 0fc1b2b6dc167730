#include "core/graph/Capture.h"

#include "core/Driver.h"

namespace cucheck {

Capture captureOf(cudaStream_t Stream) {
  if (!Stream || Stream == cudaStreamLegacy)
    return {};
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t Id = 0;
  CUgraph Graph = nullptr;
  const CUgraphNode *Nodes = nullptr;
  const CUgraphEdgeData *Edges = nullptr;
  size_t Count = 0;
  if (driver().cuStreamGetCaptureInfo_v3(Stream, &Status, &Id, &Graph, &Nodes,
                                         &Edges, &Count) != CUDA_SUCCESS ||
      Status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return {};
  return {Graph, Count == 1 ? Nodes[0] : nullptr};
}

} // namespace cucheck

// The work in each graph, and the order that its edges give to it.

#ifndef CUCHECK_HOST_CHECKS_ORDER_GRAPHS_H
#define CUCHECK_HOST_CHECKS_ORDER_GRAPHS_H

#include "core/ApiCall.h"
#include "core/copy/CopyRequest.h"

#include <optional>

namespace cucheck::order {

struct Work;

/// Where a stream's next work would go in the graph that it is captured into.
struct CapturePoint {
  cudaGraph_t Graph = nullptr;
  std::vector<cudaGraphNode_t> After;

  /// Nothing unless \p Stream is being captured, or that cannot be told.
  static std::optional<CapturePoint> of(cudaStream_t Stream);
  /// After \p Stream has been given \p Captured.
  void add(cudaStream_t Stream, Work Captured) const;
};

/// For work that cannot be followed. If \p Stream is being captured, its graph
/// may do anything, and the result is true.
bool obscureCapture(cudaStream_t Stream);

/// Any graph may do anything now. These two need the race lock.
void obscureGraphs();
/// The work of any graph may have changed, but is still copies and kernels.
void blankGraphs();

/// Keeps a kernel's work for addNode.
void prepareNode(Work Kernel);

// These are given the result of the call, and return it.
cudaError_t beginGraph(const cudaGraph_t *Out, cudaGraph_t Original,
                       cudaError_t Result);
cudaError_t beginCapture(const ApiCall &C, cudaStream_t Stream,
                         cudaError_t Result);
/// For the kernel that was prepared, unless there is a \p Copy.
cudaError_t addNode(const ApiCall &C, const cudaGraphNode_t *Out,
                    cudaGraph_t Graph, const cudaGraphNode_t *After,
                    size_t NumAfter, cudaError_t Result,
                    const std::optional<CopyRequest> &Copy = std::nullopt);
cudaError_t instantiate(const cudaGraphExec_t *Exec, cudaGraph_t Graph,
                        cudaError_t Result);

/// These make the call themselves.
cudaError_t destroyGraph(cudaGraph_t Graph, RealCall Real);
cudaError_t destroyGraph(cudaGraphExec_t Exec, RealCall Real);
cudaError_t launchGraph(const ApiCall &C, cudaGraphExec_t Exec,
                        cudaStream_t Stream, RealCall Real);

} // namespace cucheck::order

#endif

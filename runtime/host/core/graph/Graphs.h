// Calls that build, change and launch graphs.

#ifndef CUCHECK_HOST_CORE_GRAPH_GRAPHS_H
#define CUCHECK_HOST_CORE_GRAPH_GRAPHS_H

#include "core/ApiCall.h"
#include "core/copy/CopyRequest.h"
#include "core/graph/GraphRecords.h"

namespace cucheck {

/// The node that a call makes or changes.
struct NodeTarget {
  /// Both set for a new node.
  cudaGraph_t Graph = nullptr;
  const cudaGraphNode_t *Out = nullptr;
  /// Set if only this executable graph changes.
  cudaGraphExec_t Exec = nullptr;
  cudaGraphNode_t Node = nullptr;
};

inline NodeTarget newNode(const cudaGraphNode_t *Out, cudaGraph_t Graph) {
  return {Graph, Out};
}
inline NodeTarget oldNode(cudaGraphNode_t Node,
                          cudaGraphExec_t Exec = nullptr) {
  return {nullptr, nullptr, Exec, Node};
}

cudaError_t setCopyNode(ApiCall &C, const NodeTarget &Target,
                        const CopyRequest &Request, RealCall Real);
cudaError_t setKernelNode(ApiCall &C, const cudaKernelNodeParams *Parameters,
                          RealCall Real);
cudaError_t setChildNode(ApiCall &C, const NodeTarget &Target,
                         cudaGraph_t Child, RealCall Real);
/// For the calls that take a node of any type.
cudaError_t setNode(ApiCall &C, const NodeTarget &Target,
                    const cudaGraphNodeParams *Parameters, RealCall Real);

/// After a copy has gone into the graph that \p Stream is captured into.
void noteCapturedCopy(const ApiCall &C, const CopyRequest &Request,
                      cudaStream_t Stream);
cudaError_t beginCapture(ApiCall &C, cudaStream_t Stream, RealCall Real);

using GraphEdit = FunctionRef<void(GraphRecords &)>;

/// Applies \p Edit if the call succeeds.
cudaError_t editGraphs(ApiCall &C, RealCall Real, GraphEdit Edit);
/// Applies \p Edit first: once a handle is dead, another thread may get it.
cudaError_t destroyInGraphs(ApiCall &C, RealCall Real, GraphEdit Edit);

/// For the calls that make an executable graph, and the one that updates it.
cudaError_t instantiateGraph(ApiCall &C, const cudaGraphExec_t *Exec,
                             cudaGraph_t Graph, RealCall Real);
cudaError_t updateGraph(ApiCall &C, cudaGraphExec_t Exec, cudaGraph_t Graph,
                        RealCall Real);

/// After code that cannot be followed may have changed any graph.
void forgetGraphs();

/// Launches \p Exec, unless one of its copies would touch freed memory.
cudaError_t replayGraph(ApiCall &C, cudaGraphExec_t Exec, cudaStream_t Stream,
                        RealCall Real);

} // namespace cucheck

#endif

// Exact bounds for kernel nodes that use a graph's own memory.
//
// The table has one record for all that a graph allocates at an address. Where
// that says too little, because the node's allocation is smaller or has been
// freed by then, the node runs a clone that is given its bounds. Only the
// executable graph is changed, whose nodes a program cannot read.

#ifndef CUCHECK_HOST_CORE_GRAPH_NODEBOUNDS_H
#define CUCHECK_HOST_CORE_GRAPH_NODEBOUNDS_H

#include <cuda_runtime_api.h>

namespace cucheck {

/// After \p Exec has been instantiated from \p Graph. Needs the state lock.
void giveNodesBounds(cudaGraphExec_t Exec, cudaGraph_t Graph);

} // namespace cucheck

#endif

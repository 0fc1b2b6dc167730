// What the driver knows of a graph's allocations, whichever code added them.

#ifndef CUCHECK_HOST_CORE_GRAPH_ALLOCATIONNODES_H
#define CUCHECK_HOST_CORE_GRAPH_ALLOCATIONNODES_H

#include "core/memory/Allocation.h"
#include "support/Basics.h"

#include <cuda_runtime_api.h>
#include <optional>
#include <vector>

namespace cucheck {

struct AllocationNode {
  uintptr_t Base;
  size_t Size;
  Memory Kind;
  bool IsFreed;
};

/// Those of \p Graph and its children, by address. One counts as freed if the
/// graph frees all that it allocates at that address.
std::vector<AllocationNode> listAllocationNodes(cudaGraph_t Graph);

/// The latest one that gave out \p Base.
std::optional<AllocationNode> findAllocationNode(cudaGraph_t Graph,
                                                 uintptr_t Base);

/// Calls \p Visit with each kernel node that comes after an allocation, and the
/// latest allocation before it at each address, freed by then or not.
void forEachKernelNode(
    cudaGraph_t Graph,
    FunctionRef<void(cudaGraphNode_t, const std::vector<AllocationNode> &)>
        Visit);

/// Whether work outside \p Graph can be ordered between two of its nodes.
bool recordsEvents(cudaGraph_t Graph);

} // namespace cucheck

#endif

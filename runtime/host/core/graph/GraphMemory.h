// Memory that a graph allocates and frees anew at each launch.
//
// Its addresses are fixed when the graph is built, and no other graph has them
// while this one exists. But within a graph, allocations take turns at an
// address. A copy is checked as it is added, against the one that is current
// then. A kernel looks its pointers up as it runs, so the registry has one
// record for all allocations that overlap, with bounds that cover them. See
// NodeBounds.cpp for the kernels that this is not enough for.

#ifndef CUCHECK_HOST_CORE_GRAPH_GRAPHMEMORY_H
#define CUCHECK_HOST_CORE_GRAPH_GRAPHMEMORY_H

#include "core/ApiCall.h"
#include "core/graph/AllocationNodes.h"
#include "core/launch/LaunchLog.h"

#include <cuda_runtime_api.h>

namespace cucheck {

/// Makes the call, which puts the address in \p Out. The argument \p NamedBy
/// gives the allocation its name. \p Graph may be null.
void allocateInGraph(ApiCall &C, cudaGraph_t Graph, void *const *Out,
                     size_t Size, unsigned NamedBy);

/// The allocation at \p Address that a node added to \p Graph now would use,
/// or null. Needs the state lock.
AllocationRef findOwnAllocation(cudaGraph_t Graph, uintptr_t Address);

/// Gives the registry the bounds of all that \p Graph allocates, including what
/// unchecked code has added. Needs the state lock.
void trackGraphMemory(cudaGraph_t Graph);

/// \p Node with its name and history, if checked code added it.
AllocationRef describeInGraph(cudaGraph_t Graph, const AllocationNode &Node);

/// For a kernel's argument that points to a graph's memory. \p Into is the
/// graph that the launch is captured into, if that is known. Needs the state
/// lock.
void resolveGraphMemory(LaunchArgument &A, bool IsCaptured, cudaGraph_t Into);

/// After \p Exec has been instantiated from \p Graph. Needs the state lock.
void giveNodesBounds(cudaGraphExec_t Exec, cudaGraph_t Graph);

} // namespace cucheck

#endif

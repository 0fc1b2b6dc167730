// The memory that the copy and memset nodes of each graph will touch. Kernel
// nodes need no record: they look their pointers up as they run.

#ifndef CUCHECK_HOST_CORE_GRAPH_GRAPHRECORDS_H
#define CUCHECK_HOST_CORE_GRAPH_GRAPHRECORDS_H

#include "core/memory/AllocationMap.h"
#include "support/Basics.h"

#include <cuda_runtime_api.h>
#include <set>
#include <unordered_map>

namespace cucheck {

/// One end of a node's copy.
struct NodeAccess {
  uintptr_t Address;
  bool IsWritten;
  const char *Name;
  /// The call that gave the node this address.
  Place At;
};

using NodeAccesses = std::vector<NodeAccess>;

/// It may lack accesses, but has none that a node no longer makes. Needs the
/// state lock.
///
/// Cloning, embedding and updating give nodes handles that are not known here.
/// Their accesses are kept as unnamed, and dropped when an unknown node
/// changes.
class GraphRecords {
public:
  /// For a handle that is new, or dead.
  void forget(cudaGraph_t Graph);
  void forget(cudaGraphExec_t Exec) { Execs.erase(Exec); }
  void forgetAll() { *this = {}; }

  /// \p Node is null if it is not known.
  void add(cudaGraph_t Graph, cudaGraphNode_t Node, NodeAccesses Accesses);
  /// Adds what \p From does to \p Graph, which has got a copy of its nodes.
  void include(cudaGraph_t Graph, cudaGraph_t From);
  void change(cudaGraphNode_t Node, NodeAccesses Accesses);
  void remove(cudaGraphNode_t Node);

  void instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph);
  void update(cudaGraphExec_t Exec, cudaGraph_t Graph);
  void change(cudaGraphExec_t Exec, cudaGraphNode_t Node,
              NodeAccesses Accesses);
  void enable(cudaGraphExec_t Exec, cudaGraphNode_t Node, bool IsEnabled);

  /// The first access of a launch of \p Exec that \p Matches, or null.
  const NodeAccess *
  findAccess(cudaGraphExec_t Exec,
             FunctionRef<bool(const NodeAccess &)> Matches) const;

  /// The graph's own allocations take turns at their addresses. These have the
  /// latest one at each.
  AllocationMap &allocationsOf(cudaGraph_t Graph) { return Graphs[Graph].Own; }
  AllocationRef findAllocation(cudaGraph_t Graph, uintptr_t Address) const;
  /// All that checked code has added, oldest first.
  std::vector<AllocationRef> &historyOf(cudaGraph_t Graph) {
    return Graphs[Graph].History;
  }

private:
  struct Nodes {
    std::map<cudaGraphNode_t, NodeAccesses> Named;
    NodeAccesses Unnamed;

    NodeAccesses all() const;
  };
  struct GraphRecord : Nodes {
    AllocationMap Own;
    std::vector<AllocationRef> History;
  };
  struct ExecRecord : Nodes {
    std::set<cudaGraphNode_t> Disabled;
  };

  /// Null if the node is not known.
  cudaGraph_t graphOf(cudaGraphNode_t Node) const;
  NodeAccesses accessesOf(cudaGraph_t Graph) const;

  std::unordered_map<cudaGraph_t, GraphRecord> Graphs;
  std::unordered_map<cudaGraphExec_t, ExecRecord> Execs;
  std::unordered_map<cudaGraphNode_t, cudaGraph_t> Owners;
};

inline GraphRecords &graphRecords() { return singleton<GraphRecords>(); }

} // namespace cucheck

#endif

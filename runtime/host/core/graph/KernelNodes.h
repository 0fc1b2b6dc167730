// Has the kernel nodes of executable graphs run clones.
//
// A graph's own nodes keep the kernel itself, which is what a program that
// reads them expects. Only the executable graph is changed, whose nodes cannot
// be read. A clone's bounds hold until its memory changes, so each launch of
// the graph first binds anew the nodes for which that has happened.
//
// All of this needs the state lock.

#ifndef CUCHECK_HOST_CORE_GRAPH_KERNELNODES_H
#define CUCHECK_HOST_CORE_GRAPH_KERNELNODES_H

#include "core/graph/GraphMemory.h"

#include <map>

namespace cucheck {

/// A kernel node of an executable graph.
class KernelNode {
public:
  /// \p Given is the launch that the node stands for, and \p Values are its
  /// parameters, which are copied. Nothing if it cannot run a clone.
  static std::optional<KernelNode> make(CUgraphNode Handle, const Launch &Given,
                                        void *const *Values);

  /// Holds the arguments to those of \p Graph's own allocations that are
  /// \p Visible to the node. Returns whether that is stricter than the table.
  bool narrow(cudaGraph_t Graph, const std::vector<AllocationNode> &Visible);

  /// Whether the node may not be bound to the memory as it is now.
  bool isStale() const;
  /// Gives the node the best version of its kernel.
  void bind(cudaGraphExec_t Exec, Context &Current);
  /// Gives it the kernel itself.
  void unbind(cudaGraphExec_t Exec);
  /// The same until it is next bound, unless the table would serve it badly.
  void suspend(cudaGraphExec_t Exec);

  /// The launch that its clone names in a fault; null if it has no clone.
  const Launch *bound() const { return Bound ? &*Bound : nullptr; }

  CUgraphNode Handle = nullptr;

private:
  /// What was true of an argument's memory when the node was last bound.
  struct Observation {
    abi::TableRecord InTable;
    AllocationRef Object;
    Life State;
  };

  bool resolve(Launch &L, void *const *Values, const Context &Current) const;
  std::vector<void *> addressesOfValues();
  bool setParameters(cudaGraphExec_t Exec, CUfunction Function,
                     void **Values) const;

  Launch Given;
  bool IsCooperative = false;
  /// The parameters, and where each starts.
  std::vector<char> Bytes;
  std::vector<size_t> Offsets;
  /// By the index of the argument.
  std::map<size_t, LaunchArgument> Narrowed;
  std::optional<std::vector<Observation>> Observed;
  std::optional<Launch> Bound;
};

/// The kernel nodes of all executable graphs that run clones.
class KernelNodes {
public:
  /// After \p Exec has been made from \p Graph, or updated by it. Unless all
  /// later calls \p AreSeen, the nodes could not be bound anew, and only those
  /// that the table would serve badly get a clone.
  void instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph, bool AreSeen);
  void update(cudaGraphExec_t Exec, cudaGraph_t Graph);
  /// After the program has given a node of \p Exec other parameters. \p Given
  /// is null if they are not those of a checked kernel.
  void change(cudaGraphExec_t Exec, CUgraphNode Node, const Launch *Given,
              void *const *Values);
  /// Before a launch of \p Exec.
  void refresh(cudaGraphExec_t Exec);
  /// After that, has this one launch run the kernels themselves. Only they can
  /// record their accesses in a graph, for the race check.
  void suspend(cudaGraphExec_t Exec);

  /// CUDA names the nodes of an executable graph by those of its source, which
  /// must then exist. Returns true if \p Graph is needed for that, in which
  /// case it is destroyed with the last such graph.
  bool adopt(cudaGraph_t Graph);
  /// Before \p Exec is destroyed.
  void forget(cudaGraphExec_t Exec);

  /// Before a call after which the nodes cannot be named or followed, gives
  /// them all the kernel itself: those of the executable graphs that were made
  /// from \p Graph or have \p Node, or with neither, of all.
  void abandon(cudaGraph_t Graph = nullptr, CUgraphNode Node = nullptr);

  /// A launch that a clone is bound to and that \p Matches, or null.
  const Launch *findBound(FunctionRef<bool(const Launch &)> Matches) const;

private:
  struct Executable {
    cudaGraph_t Source;
    uint64_t ContextId;
    /// All of its source's nodes, and whether each follows the one before.
    std::vector<CUgraphNode> Handles;
    bool IsChain;
    std::map<CUgraphNode, KernelNode> Nodes;
  };

  std::map<cudaGraphExec_t, Executable> Execs;
  std::set<cudaGraph_t> Adopted;
};

inline KernelNodes &kernelNodes() { return singleton<KernelNodes>(); }

} // namespace cucheck

#endif

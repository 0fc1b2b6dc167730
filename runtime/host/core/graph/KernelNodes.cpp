#include "core/graph/KernelNodes.h"

#include "core/Modules.h"
#include "core/graph/Graphs.h"
#include "core/memory/Registry.h"

namespace cucheck {

/// Whether \p P is still what the runtime has seen the node get.
static bool describes(const Launch &L, const CUDA_KERNEL_NODE_PARAMS &P) {
  auto IsSame = [&](const LaunchArgument &A) {
    return A.Value ==
           pointerAt(P.kernelParams, A.Slot->Parameter, A.Slot->Offset);
  };
  return L.Code->Entry == P.func &&
         (P.kernelParams || !L.Code->Info.NumParameters) &&
         L.Grid.x == P.gridDimX && L.Grid.y == P.gridDimY &&
         L.Grid.z == P.gridDimZ && L.Block.x == P.blockDimX &&
         L.Block.y == P.blockDimY && L.Block.z == P.blockDimZ &&
         L.SharedBytes == P.sharedMemBytes &&
         std::ranges::all_of(L.Arguments, IsSame);
}

/// The checked kernels among \p Handles, the nodes of \p Graph. Unless \p
/// WantsAll, only those that the table would serve badly.
static std::map<CUgraphNode, KernelNode>
readNodes(cudaGraph_t Graph, const std::vector<CUgraphNode> &Handles,
          bool WantsAll) {
  std::map<CUgraphNode, KernelNode> All, Narrowed;
  const Graphs::Editable *Model = graphs().find(Graph);
  if (!Model)
    return All;
  for (CUgraphNode Handle : Handles) {
    auto Index = Model->Indices.find(Handle);
    const Launch *Given = Index == Model->Indices.end()
                              ? nullptr
                              : Model->Nodes[Index->second].Kernel.get();
    if (CUDA_KERNEL_NODE_PARAMS P{};
        Given &&
        driver().cuGraphKernelNodeGetParams(Handle, &P) == CUDA_SUCCESS &&
        describes(*Given, P))
      if (auto New = KernelNode::make(Handle, *Given, P.kernelParams))
        All.emplace(Handle, std::move(*New));
  }
  forEachKernelNode(Graph, [&](CUgraphNode Node,
                               const std::vector<AllocationNode> &Visible) {
    if (auto Found = All.find(Node);
        Found != All.end() && Found->second.narrow(Graph, Visible) && !WantsAll)
      Narrowed.insert(All.extract(Found));
  });
  return WantsAll ? All : Narrowed;
}

static bool isLaunchedByDevice(cudaGraphExec_t Exec) {
  cuuint64_t Flags = 0;
  driver().cuGraphExecGetFlags(Exec, &Flags);
  return Flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
}

void KernelNodes::instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph,
                              bool AreSeen) {
  RelaxedCapture Relaxed;
  forget(Exec);
  Context *Current = registry().currentContext();
  const Graphs::Editable *Model = graphs().find(Graph);
  if (!Current || !Model || isLaunchedByDevice(Exec))
    return;
  bool CanRefresh = AreSeen && Model->IsTopLevel;
  std::vector<CUgraphNode> Handles = nodesOf(Graph);
  auto Nodes = readNodes(Graph, Handles, CanRefresh);
  for (auto &[Handle, Node] : Nodes)
    Node.bind(Exec, *Current);
  if (CanRefresh && !Nodes.empty())
    Execs[Exec] = {Graph, Current->Id, Handles, isChain(Handles),
                   std::move(Nodes)};
}

// CUDA does not say which nodes it has paired. In two chains it has no choice.
void KernelNodes::update(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  auto Found = Execs.find(Exec);
  if (Found == Execs.end())
    return;
  RelaxedCapture Relaxed;
  Executable &Own = Found->second;
  Own.Nodes.clear();
  std::vector<CUgraphNode> Handles = nodesOf(Graph);
  if (Handles != Own.Handles &&
      !(Own.IsChain && Handles.size() == Own.Handles.size() &&
        isChain(Handles)))
    return;
  auto Nodes = readNodes(Graph, Handles, /*WantsAll=*/true);
  for (size_t I = 0; I < Handles.size(); ++I)
    if (auto New = Nodes.extract(Handles[I])) {
      New.key() = New.mapped().Handle = Own.Handles[I];
      Own.Nodes.insert(std::move(New));
    }
}

void KernelNodes::change(cudaGraphExec_t Exec, CUgraphNode Node,
                         const Launch *Given, void *const *Values) {
  auto Found = Execs.find(Exec);
  if (Found == Execs.end())
    return;
  RelaxedCapture Relaxed;
  Executable &Own = Found->second;
  // A node of a child graph may be destroyed with that graph's node, unseen.
  bool IsOwn = Own.Nodes.erase(Node) || std::ranges::count(Own.Handles, Node);
  if (IsOwn && Given)
    if (auto New = KernelNode::make(Node, *Given, Values))
      Own.Nodes.emplace(Node, std::move(*New));
}

void KernelNodes::refresh(cudaGraphExec_t Exec) {
  auto Found = Execs.find(Exec);
  Context *Current = registry().currentContext();
  if (Found == Execs.end() || !Current ||
      !registry().findContext(Found->second.ContextId))
    return;
  for (auto &[Handle, Node] : Found->second.Nodes)
    if (Node.isStale())
      Node.bind(Exec, *Current);
}

void KernelNodes::suspend(cudaGraphExec_t Exec) {
  if (auto Found = Execs.find(Exec); Found != Execs.end())
    for (auto &[Handle, Node] : Found->second.Nodes)
      Node.suspend(Exec);
}

bool KernelNodes::adopt(cudaGraph_t Graph) {
  return std::ranges::any_of(
             Execs,
             [&](const auto &Each) { return Each.second.Source == Graph; }) &&
         Adopted.insert(Graph).second;
}

void KernelNodes::forget(cudaGraphExec_t Exec) {
  auto Old = Execs.extract(Exec);
  if (!Old)
    return;
  RelaxedCapture Relaxed;
  cudaGraph_t Source = Old.mapped().Source;
  if (Adopted.erase(Source) && !adopt(Source) &&
      registry().findContext(Old.mapped().ContextId))
    driver().cuGraphDestroy(Source);
}

void KernelNodes::abandon(cudaGraph_t Graph, CUgraphNode Node) {
  for (auto Next = Execs.begin(); Next != Execs.end();) {
    auto &[Exec, Own] = *Next++;
    if ((Graph && Own.Source != Graph) ||
        (Node && !std::ranges::count(Own.Handles, Node)))
      continue;
    if (registry().findContext(Own.ContextId))
      for (auto &[Handle, Each] : Own.Nodes)
        Each.unbind(Exec);
    forget(Exec);
  }
}

const Launch *
KernelNodes::findBound(FunctionRef<bool(const Launch &)> Matches) const {
  for (const auto &[Exec, Own] : Execs)
    for (const auto &[Handle, Node] : Own.Nodes)
      if (Node.bound() && Matches(*Node.bound()))
        return Node.bound();
  return nullptr;
}

} // namespace cucheck

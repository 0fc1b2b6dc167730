// Exact bounds for kernel nodes that use a graph's own memory.
//
// The table has one record for all that a graph allocates at an address. Where
// that says too little, because the node's allocation is smaller or has been
// freed by then, the node runs a clone that is given its bounds. Only the
// executable graph is changed, whose nodes a program cannot read.

#include "core/graph/GraphMemory.h"
#include "core/launch/CloneChoice.h"
#include "core/memory/BiasedPointers.h"
#include "core/memory/Registry.h"

namespace cucheck {

/// The bounds that the kernel would look up, were it to run now.
static LaunchArgument asLookedUp(const KernelSlot &Slot, uintptr_t Value) {
  AllocationRef Found = registry().findConfirmed(Value);
  if (!Found || !Found->TableIndex || Found->isGivenBack())
    Found = untrackedRecords().find(Value);
  abi::Bounds B{0, 0, abi::makeOrigin(abi::OriginKind::Pointer, Value)};
  if (Found)
    B = {Found->Base, Found->isFreed() ? 0 : Found->Size, B.Origin};
  return {&Slot, Value, B, Found};
}

/// Gives \p A the bounds of the one of \p Visible that it points into. Returns
/// whether those are stricter than the table's.
static bool
narrowToLatestAllocation(LaunchArgument &A, cudaGraph_t Graph,
                         const std::vector<AllocationNode> &Visible) {
  const AllocationNode *Own = nullptr, *Before = nullptr;
  for (const AllocationNode &Each : Visible) {
    if (holds(Each.Base, Each.Size, A.Value, 1))
      Own = &Each;
    else if (!Each.IsFreed && Each.Base + Each.Size == A.Value)
      Before = &Each;
  }
  if (!Own || !A.Object || !A.Object->IsInGraph || recordedOwner(A.Value) ||
      (A.Value != Own->Base && areBiasRecordsIncomplete()) ||
      (Own->IsFreed ? Before != nullptr : Own->Size == A.Object->Size))
    return false;
  // The pointer may be the end of the allocation before.
  uintptr_t Lo = Before ? Before->Base : Own->Base;
  A.Bounds = {Lo, Own->IsFreed ? 0 : Own->Base + Own->Size - Lo,
              abi::makeOrigin(abi::OriginKind::Exact, A.Value)};
  A.Object = describeInGraph(Graph, *Own);
  return true;
}

static bool hasAttribute(CUgraphNode Node, int Id) {
  CUkernelNodeAttrValue Value{};
  // Both attributes that are asked about begin with an int.
  return driver().cuGraphKernelNodeGetAttribute(
             Node, static_cast<CUkernelNodeAttrID>(Id), &Value) ==
             CUDA_SUCCESS &&
         Value.cooperative;
}

/// The call that gave the node these parameters, if it is still remembered.
static std::optional<Launch> findCapture(const CUDA_KERNEL_NODE_PARAMS &P) {
  auto IsSame = [&](const LaunchArgument &A) {
    return A.Value ==
           pointerAt(P.kernelParams, A.Slot->Parameter, A.Slot->Offset);
  };
  return findLaunch([&](const Launch &L) {
    return L.IsCaptured && L.Code && L.Code->Entry == P.func &&
           L.Code->IsChecked && L.Grid.x == P.gridDimX &&
           L.Grid.y == P.gridDimY && L.Grid.z == P.gridDimZ &&
           L.Block.x == P.blockDimX && L.Block.y == P.blockDimY &&
           L.Block.z == P.blockDimZ && L.SharedBytes == P.sharedMemBytes &&
           std::ranges::all_of(L.Arguments, IsSame);
  });
}

static void giveBounds(cudaGraphExec_t Exec, cudaGraph_t Graph,
                       CUgraphNode Node,
                       const std::vector<AllocationNode> &Visible) {
  // CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, which CUDA 12.4 added.
  constexpr int DeviceUpdatable = 13;
  CUDA_KERNEL_NODE_PARAMS P{};
  if (driver().cuGraphKernelNodeGetParams(Node, &P) != CUDA_SUCCESS ||
      !P.kernelParams)
    return;
  std::optional<Launch> L = findCapture(P);
  Context *Current = registry().currentContext();
  if (!L || !Current || L->ContextId != Current->Id)
    return;
  bool IsStricter = false;
  for (LaunchArgument &A : L->Arguments) {
    A = asLookedUp(*A.Slot, A.Value);
    IsStricter |= narrowToLatestAllocation(A, Graph, Visible);
  }
  if (!IsStricter || hasAttribute(Node, DeviceUpdatable))
    return;
  catchUpWithAttributes(*L->Code, L->SharedBytes);
  CloneChoice Clone;
  chooseClone(Clone, *L, P.kernelParams,
              hasAttribute(Node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE), *Current);
  if (!Clone.Function)
    return;

  Launch &Logged = beginLaunch();
  L->Number = Logged.Number;
  Logged = *L;
  Clone.LaunchNumber = L->Number;
  CloneChoice::Parameters Parameters =
      Clone.parametersAfter(P.kernelParams, L->Code->Info.NumParameters);
  P.func = Clone.Function;
  P.kern = nullptr;
  P.kernelParams = Parameters.data();
  P.extra = nullptr;
  driver().cuGraphExecKernelNodeSetParams(Exec, Node, &P);
}

void giveNodesBounds(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  RelaxedCapture Relaxed;
  forEachKernelNode(
      Graph, [&](CUgraphNode Node, const std::vector<AllocationNode> &Visible) {
        giveBounds(Exec, Graph, Node, Visible);
      });
}

} // namespace cucheck

// Finds the bounds of one kernel node, and gives it a clone that takes them.

#include "core/framework/Buffers.h"
#include "core/graph/KernelNodes.h"
#include "core/launch/Arguments.h"
#include "core/launch/CloneChoice.h"
#include "core/memory/BiasedPointers.h"
#include "core/memory/Registry.h"

namespace cucheck {

static bool hasAttribute(CUgraphNode Node, int Id) {
  CUkernelNodeAttrValue Value{};
  // Both attributes that are asked about begin with an int.
  return driver().cuGraphKernelNodeGetAttribute(
             Node, static_cast<CUkernelNodeAttrID>(Id), &Value) ==
             CUDA_SUCCESS &&
         Value.cooperative;
}

std::optional<KernelNode>
KernelNode::make(CUgraphNode Handle, const Launch &Given, void *const *Values) {
  // CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, which CUDA 12.4 added.
  constexpr int DeviceUpdatable = 13;
  const Kernel &Code = *Given.Code;
  if (Code.has(abi::KernelInfo::IsGenerated) || Code.Info.ClusterSize[0] ||
      usesBuffers(Given) || hasAttribute(Handle, DeviceUpdatable))
    return std::nullopt;
  KernelNode New;
  New.Handle = Handle;
  New.Given = Given;
  New.IsCooperative = hasAttribute(Handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  auto Places = Code.parameterPlaces();
  if (!Places)
    return std::nullopt;
  for (auto [Offset, Size] : *Places) {
    New.Offsets.push_back(Offset);
    New.Bytes.resize(Offset + Size);
    std::memcpy(New.Bytes.data() + Offset, *Values++, Size);
  }
  return New;
}

std::vector<void *> KernelNode::addressesOfValues() {
  std::vector<void *> Values;
  Values.reserve(Offsets.size());
  for (size_t Offset : Offsets)
    Values.push_back(Bytes.data() + Offset);
  return Values;
}

/// The bounds that the kernel would look up, were it to run now.
static LaunchArgument asLookedUp(LaunchArgument A) {
  A.Object = registry().findConfirmed(A.Value);
  if (!A.Object || !A.Object->TableIndex || A.Object->isGivenBack())
    A.Object = untrackedRecords().find(A.Value);
  auto [Lo, Length] = registry().table().lookUp(A.Value);
  A.Bounds = {Lo,
              Length & abi::TableRecord::Freed
                  ? 0
                  : Length & abi::TableRecord::LengthMask,
              abi::makeOrigin(abi::OriginKind::Pointer, A.Value)};
  return A;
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

bool KernelNode::narrow(cudaGraph_t Graph,
                        const std::vector<AllocationNode> &Visible) {
  for (size_t I = 0; I < Given.Arguments.size(); ++I)
    if (LaunchArgument A = asLookedUp(Given.Arguments[I]);
        narrowToLatestAllocation(A, Graph, Visible))
      Narrowed[I] = std::move(A);
  return !Narrowed.empty();
}

/// Whether \p Object has the same bounds in a graph as in a plain launch.
static bool isOrdinary(const AllocationRef &Object) {
  return Object && Object->TableIndex && !Object->isFreed() && !Object->Open &&
         !Object->Foreign && !Object->Slices && !Object->IsInGraph;
}

/// Returns false if the kernel had better look its arguments up as it runs.
bool KernelNode::resolve(Launch &L, void *const *Values,
                         const Context &Current) const {
  bool SuitsClone = true;
  for (size_t I = 0; I < L.Arguments.size(); ++I) {
    LaunchArgument &A = L.Arguments[I];
    if (Narrowed.contains(I)) {
      A = Narrowed.at(I);
      continue;
    }
    // What a pointer was computed from says nothing about later memory.
    uintptr_t Root = isOrdinary(A.Object) ? A.Root : A.Value;
    A = resolveArgument(*A.Slot, A.Value, Root, Current, /*Confirm=*/true);
    settleOwner(L, I, Root, Values, Current);
    if (isOrdinary(A.Object))
      continue;
    // A stream may yet change what the table says of freed memory.
    SuitsClone &= !A.Object || !A.Object->isFreed();
    A = asLookedUp(A);
    // A lean clone would take the bounds of a slice to be certain.
    SuitsClone &=
        !A.Object || !A.Object->Slices || !L.Code->has(abi::KernelInfo::IsLean);
  }
  return SuitsClone || !Narrowed.empty();
}

bool KernelNode::isStale() const {
  if (!Observed)
    return true;
  for (size_t I = 0; I < Observed->size(); ++I) {
    const auto &[InTable, Object, State] = (*Observed)[I];
    abi::TableRecord Now = registry().table().lookUp(Given.Arguments[I].Value);
    if ((Object && Object->State != State) || Now.Lo != InTable.Lo ||
        Now.LengthAndFlags != InTable.LengthAndFlags)
      return true;
  }
  return false;
}

bool KernelNode::setParameters(cudaGraphExec_t Exec, CUfunction Function,
                               void **Values) const {
  CUDA_KERNEL_NODE_PARAMS P{};
  P.func = Function;
  P.gridDimX = Given.Grid.x;
  P.gridDimY = Given.Grid.y;
  P.gridDimZ = Given.Grid.z;
  P.blockDimX = Given.Block.x;
  P.blockDimY = Given.Block.y;
  P.blockDimZ = Given.Block.z;
  P.sharedMemBytes = Given.SharedBytes;
  P.kernelParams = Values;
  RelaxedCapture Relaxed;
  return driver().cuGraphExecKernelNodeSetParams(Exec, Handle, &P) ==
         CUDA_SUCCESS;
}

void KernelNode::bind(cudaGraphExec_t Exec, Context &Current) {
  std::vector<void *> Values = addressesOfValues();
  Launch L = Given;
  bool SuitsClone = resolve(L, Values.data(), Current);
  Observed.emplace();
  for (const LaunchArgument &A : L.Arguments) {
    AllocationRef Object = A.Object ? A.Object : registry().find(A.Value);
    Observed->push_back({registry().table().lookUp(A.Value), Object,
                         Object ? Object->State : Life::Live});
  }

  CloneChoice Clone;
  if (SuitsClone && L.ContextId == Current.Id) {
    catchUpWithAttributes(*L.Code, L.SharedBytes);
    chooseClone(Clone, L, Values.data(), IsCooperative, Current);
  }
  if (!Clone.Function)
    return unbind(Exec);
  Launch &Logged = beginLaunch();
  Clone.LaunchNumber = L.Number = Logged.Number;
  Logged = L;
  if (!setParameters(
          Exec, Clone.Function,
          Clone.parametersAfter(Values.data(), Values.size()).data()))
    return unbind(Exec);
  Bound = std::move(L);
}

void KernelNode::unbind(cudaGraphExec_t Exec) {
  if (std::exchange(Bound, std::nullopt))
    setParameters(Exec, Given.Code->Entry, addressesOfValues().data());
}

void KernelNode::suspend(cudaGraphExec_t Exec) {
  if (!Narrowed.empty())
    return;
  unbind(Exec);
  Observed.reset();
}

} // namespace cucheck

#include "core/launch/Launch.h"

#include "checks/errors/LaunchErrors.h"
#include "checks/order/Submissions.h"
#include "checks/usage/Usage.h"
#include "core/fault/SuppressedAccesses.h"
#include "core/graph/Capture.h"
#include "core/graph/GraphMemory.h"
#include "core/launch/Arguments.h"
#include "core/launch/Attributes.h"
#include "core/launch/CloneChoice.h"
#include "core/launch/Owners.h"
#include "core/launch/Residency.h"
#include "core/launch/Stack.h"
#include "core/launch/UntrackedBounds.h"
#include "core/memory/Registry.h"
#include "core/pool/SliceBounds.h"

#include <algorithm>
#include <cstring>

namespace cucheck {

static thread_local const abi::Call *LaunchSite;

void setLaunchSite(const abi::Call *Site) { LaunchSite = Site; }

LaunchRequest LaunchRequest::from(const cudaLaunchConfig_t *Config,
                                  const void *Stub, void **Arguments) {
  if (!Config)
    return {Stub, {}, {}, nullptr, 0, nullptr};
  return {Stub,
          Config->gridDim,
          Config->blockDim,
          Arguments,
          Config->dynamicSmemBytes,
          Config->stream,
          std::any_of(Config->attrs,
                      Config->attrs + (Config->attrs ? Config->numAttrs : 0),
                      [](const cudaLaunchAttribute &A) {
                        return A.id == cudaLaunchAttributeCooperative &&
                               A.val.cooperative;
                      }),
          /*IsNode=*/false,
          Config};
}

namespace {

/// The parameters that a clone has beyond the kernel's own.
struct CloneParameters : CloneChoice {
  uint64_t LaunchNumber = 0;
  /// Those that a tracing clone has after the bounds.
  std::vector<uint64_t> TraceWords;
  /// Whether a cooperative launch is made as an ordinary one.
  bool DropsCooperation = false;
};

} // namespace

static bool needsTable(const LaunchArgument &A) {
  return (A.Object || (!A.Bounds.Lo && A.Bounds.Origin)) &&
         abi::kindOf(A.Bounds.Origin) != abi::OriginKind::Exact;
}

static void resolveArguments(const ApiCall &C, void *const *Values, Launch &L,
                             const Context &Current, bool Confirm) {
  L.Arguments.clear();
  for (const KernelSlot &Slot : L.Code->Slots) {
    uintptr_t Value = 0;
    std::memcpy(&Value,
                static_cast<char *>(Values[Slot.Parameter]) + Slot.Offset,
                sizeof(Value));
    L.Arguments.push_back(
        resolveArgument(Slot, Value, C.originOf(Value), Current, Confirm));
    settleOwner(L, L.Arguments.size() - 1, C.originOf(Value), Values, Current);
  }
  for (LaunchArgument &A : L.Arguments) {
    if (A.Object && A.Object->IsInGraph)
      resolveGraphMemory(A, L.IsCaptured, captureOf(L.Stream).Graph);
    if (A.Object && !A.Object->Slices)
      noteWholeUse(*A.Object, A.Value);
    if (!A.Object || !A.Object->Slices)
      continue;
    auto Equal = std::count_if(
        L.Arguments.begin(), L.Arguments.end(),
        [&](const LaunchArgument &Other) { return Other.Value == A.Value; });
    narrowToSlice(A, C.originOf(A.Value), C.lineageOf(A.Value, Equal),
                  L.IsCaptured);
  }
}

static CloneParameters prepare(const ApiCall &C, const LaunchRequest &Request,
                               std::shared_ptr<const Kernel> Code) {
  Place At = C.place();
  cudaStream_t Stream = C.resolve(Request.Stream);
  bool IsCaptured = Request.IsNode || isCapturing(Stream);

  StateLock Lock;
  Context *Current = registry().currentContext();
  Launch &L = beginLaunch();
  L.At = At;
  L.Stub = Request.Stub;
  L.Code = std::move(Code);
  L.Grid = Request.Grid;
  L.Block = Request.Block;
  L.SharedBytes = Request.SharedBytes;
  L.Stream = Stream;
  L.ContextId = Current ? Current->Id : 0;
  L.IsCaptured = IsCaptured;
  if (IsCaptured)
    registry().noteCapturedKernel();
  CloneParameters Clone;
  Clone.LaunchNumber = L.Number;
  if (!Current || !L.Code || !L.Code->IsChecked ||
      (!Request.Arguments && L.Code->Info.NumParameters)) {
    forgetUsage();
    return Clone;
  }

  if (L.Code->Info.Flags & abi::KernelInfo::UsesHeap)
    Current->provideHeap();
  if (L.Code->Info.Flags & abi::KernelInfo::HasOpenStack) {
    Current->HasOpenStack = true;
    if (!IsCaptured)
      widenStack(*Current);
  }
  if (L.Code->has(abi::KernelInfo::Waits) && !IsCaptured)
    reserveFrames(*Current);
  Clone.DropsCooperation =
      Request.IsCooperative && fitsOnlyUnchecked(L, Current->Device);

  // A graph can outlive the bounds, so it gets the kernel, which looks them up.
  // So does a cooperative launch under the race check: the tracing clone might
  // not fit, and the kernel can record its own accesses.
  bool MayUseClone =
      !L.IsCaptured && !(Request.IsCooperative && order::isTracked());
  if (MayUseClone)
    catchUpWithAttributes(*L.Code, L.SharedBytes);
  // A proved launch accuses no one, so the driver need not confirm its records.
  for (bool Confirm = !MayUseClone || !L.Code->WasProved;; Confirm = true) {
    resolveArguments(C, Request.Arguments, L, *Current, Confirm);
    prepareSuppressions(L);
    if (MayUseClone)
      static_cast<CloneChoice &>(Clone) = chooseClone(
          L, Request.Arguments,
          Request.IsCooperative && !Clone.DropsCooperation, *Current);
    if (Confirm || Clone.IsProved)
      break;
  }
  L.Code->WasProved = Clone.IsProved;
  noteLaunch(L);
  if (!Clone.Function)
    publishUntrackedArguments(L);
  if (!Clone.Function || L.Code->Info.Flags & abi::KernelInfo::UsesTable ||
      (!Clone.IsProved &&
       std::any_of(L.Arguments.begin(), L.Arguments.end(), needsTable)))
    registry().publish(*Current);
  if (!IsCaptured)
    Current->orderAfterUploads(Stream);
  return Clone;
}

/// Launches the clone, or without one the kernel itself, through the driver.
static bool launchVersion(const Kernel &Code, const LaunchRequest &Request,
                          cudaStream_t Stream, CloneParameters &Clone) {
  CUfunction Function = Clone.Function ? Clone.Function : Code.Entry;
  boost::container::small_vector<void *, 96> Parameters(
      Request.Arguments, Request.Arguments + Code.Info.NumParameters);
  auto Number = static_cast<uint32_t>(Clone.LaunchNumber);
  Parameters.push_back(&Number);
  for (abi::Bounds &B : Clone.Bounds)
    Parameters.insert(Parameters.end(), {&B.Lo, &B.Length, &B.Origin});
  for (uint64_t &Word : Clone.TraceWords)
    Parameters.push_back(&Word);

  // The two APIs lay their attributes out alike.
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  std::vector<cudaLaunchAttribute> Attributes;
  if (const cudaLaunchConfig_t *Config = Request.Config;
      Config && Config->attrs)
    std::copy_if(Config->attrs, Config->attrs + Config->numAttrs,
                 std::back_inserter(Attributes),
                 [](const cudaLaunchAttribute &A) {
                   return A.id != cudaLaunchAttributeCooperative;
                 });
  if (Request.IsCooperative && !Clone.DropsCooperation) {
    Attributes.emplace_back().id = cudaLaunchAttributeCooperative;
    Attributes.back().val.cooperative = 1;
  }

  const dim3 &Grid = Request.Grid;
  const dim3 &Block = Request.Block;
  auto SharedBytes = static_cast<unsigned>(Request.SharedBytes);
  if (Attributes.empty())
    return driver().cuLaunchKernel(Function, Grid.x, Grid.y, Grid.z, Block.x,
                                   Block.y, Block.z, SharedBytes, Stream,
                                   Parameters.data(), nullptr) == CUDA_SUCCESS;
  CUlaunchConfig Config{
      Grid.x,
      Grid.y,
      Grid.z,
      Block.x,
      Block.y,
      Block.z,
      SharedBytes,
      Stream,
      reinterpret_cast<CUlaunchAttribute *>(Attributes.data()),
      static_cast<unsigned>(Attributes.size())};
  return driver().cuLaunchKernelEx(&Config, Function, Parameters.data(),
                                   nullptr) == CUDA_SUCCESS;
}

static void publishTable(cudaStream_t For) {
  StateLock Lock;
  if (Context *Current = registry().currentContext()) {
    registry().publish(*Current);
    Current->orderAfterUploads(For);
  }
}

cudaError_t launch(ApiCall &C, const LaunchRequest &Request, RealCall Real) {
  if (const abi::Call *Site = std::exchange(LaunchSite, nullptr))
    C.adoptSource(*Site);
  C.begin();
  std::shared_ptr<const Kernel> Code = findKernel(C, Request.Stub);
  CloneParameters Clone = prepare(C, Request, Code);
  // If the clone fails, the program's own call has the last word, and sets the
  // last error as it would have.
  auto Run = [&] {
    if ((Clone.Function || Clone.DropsCooperation) &&
        launchVersion(*Code, Request, C.resolve(Request.Stream), Clone))
      return cudaSuccess;
    if (Clone.Function)
      publishTable(C.resolve(Request.Stream));
    return Real();
  };
  auto RunTraced = [&](order::TracingClone &Tracing) {
    if (Tracing.Function)
      Clone.Function = Tracing.Function;
    Clone.TraceWords = std::move(Tracing.Words);
    return Run();
  };
  cudaError_t Result =
      order::isTracked()
          ? order::submitLaunch(C, Request, Code, Clone.Function, RunTraced)
          : Run();
  if (Result == cudaSuccess)
    return C.finish(Result);
  cancelLaunch(Clone.LaunchNumber);
  return C.finish(Result, explainLaunchError(C, Request, Code.get(), Result));
}

cudaError_t launchGraph(ApiCall &C, cudaStream_t Stream, RealCall Real) {
  C.begin();
  forgetUsage();
  serveExposedKernels(&C);
  Place At = C.place();
  {
    StateLock Lock;
    Context *Current = registry().currentContext();
    Launch &L = beginLaunch();
    L.At = At;
    L.Stream = C.resolve(Stream);
    L.ContextId = Current ? Current->Id : 0;
    if (Current && !isCapturing(L.Stream))
      widenStack(*Current);
  }
  publishTable(C.resolve(Stream));
  return C.finish(Real());
}

} // namespace cucheck

// Carries out launches. A launch goes through lookUp, prepare and perform,
// which follow each other below.

#include "core/Events.h"
#include "core/Modules.h"
#include "core/Operation.h"
#include "core/fault/Faults.h"
#include "core/framework/Buffers.h"
#include "core/graph/KernelNodes.h"
#include "core/launch/Arguments.h"
#include "report/RunCounts.h"

#include <algorithm>
#include <span>

namespace cucheck {

static thread_local const abi::Call *LaunchSite;

void setLaunchSite(const abi::Call *Site) { LaunchSite = Site; }

// The two APIs lay their attributes out alike.
static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

template <typename Configuration>
static LaunchRequest withAttributes(LaunchRequest Request,
                                    const Configuration &From) {
  if (From.attrs)
    Request.Attributes = {
        reinterpret_cast<const cudaLaunchAttribute *>(From.attrs),
        From.numAttrs};
  for (const cudaLaunchAttribute &A : Request.Attributes)
    if (A.id == cudaLaunchAttributeCooperative && A.val.cooperative)
      Request.IsCooperative = true;
  return Request;
}

LaunchRequest LaunchRequest::from(const cudaLaunchConfig_t *Config,
                                  const void *Stub, void **Arguments) {
  if (!Config)
    return {Stub, {}, {}, nullptr, 0, nullptr};
  return withAttributes({Stub, Config->gridDim, Config->blockDim, Arguments,
                         Config->dynamicSmemBytes, Config->stream},
                        *Config);
}

LaunchRequest LaunchRequest::from(const CUlaunchConfig *Config,
                                  const void *Stub, void **Arguments) {
  if (!Config)
    return {Stub, {}, {}, nullptr, 0, nullptr};
  return withAttributes(
      {Stub,
       {Config->gridDimX, Config->gridDimY, Config->gridDimZ},
       {Config->blockDimX, Config->blockDimY, Config->blockDimZ},
       Arguments,
       Config->sharedMemBytes,
       Config->hStream},
      *Config);
}

/// The address of each argument in the buffer that \p Extra names. Empty if the
/// driver cannot say where they are.
static std::vector<void *> unpackArguments(void **Extra, const Kernel &Code) {
  char *Buffer = nullptr;
  for (; *Extra != CU_LAUNCH_PARAM_END; Extra += 2)
    if (*Extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      Buffer = static_cast<char *>(Extra[1]);
  std::vector<void *> Arguments;
  if (auto Places = Buffer ? Code.parameterPlaces() : std::nullopt)
    for (const ParameterPlace &Each : *Places)
      Arguments.push_back(Buffer + Each.Offset);
  return Arguments;
}

/// Launches the clone, or without one the kernel itself, through the driver.
static bool launchByDriver(op::LaunchKernel &Op) {
  const LaunchRequest &Request = Op.Request;
  CUfunction Function = Op.Clone.Function ? Op.Clone.Function : Op.Code->Entry;
  CloneChoice::Parameters Parameters =
      Op.Clone.parametersAfter(Request.Arguments, Op.Code->Info.NumParameters);

  std::vector<cudaLaunchAttribute> Attributes;
  for (const cudaLaunchAttribute &A : Request.Attributes)
    if (A.id != cudaLaunchAttributeCooperative)
      Attributes.push_back(A);
  if (Request.IsCooperative && !Op.DropsCooperation) {
    Attributes.emplace_back().id = cudaLaunchAttributeCooperative;
    Attributes.back().val.cooperative = 1;
  }

  auto [Grid, Block] =
      Request.Given.value_or(std::pair(Request.Grid, Request.Block));
  auto SharedBytes = static_cast<unsigned>(Request.SharedBytes);
  if (Attributes.empty())
    return driver().cuLaunchKernel(Function, Grid.x, Grid.y, Grid.z, Block.x,
                                   Block.y, Block.z, SharedBytes,
                                   Request.Stream, Parameters.data(),
                                   nullptr) == CUDA_SUCCESS;
  CUlaunchConfig Config{
      Grid.x,
      Grid.y,
      Grid.z,
      Block.x,
      Block.y,
      Block.z,
      SharedBytes,
      Request.Stream,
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

/// Whether the kernel may have to look \p A up in the table.
static bool needsTable(const LaunchArgument &A) {
  return (A.Object || (!A.Bounds.Lo && A.Bounds.Origin)) &&
         abi::kindOf(A.Bounds.Origin) != abi::OriginKind::Exact;
}

static Launch &logLaunch(const op::LaunchKernel &Op, const Place &At,
                         const Context *Current, bool IsCaptured) {
  Launch &L = beginLaunch();
  L.At = At;
  L.Stub = Op.Request.Stub;
  L.Code = Op.Code;
  L.Grid = Op.Request.Grid;
  L.Block = Op.Request.Block;
  L.SharedBytes = Op.Request.SharedBytes;
  L.Stream = Op.Request.Stream;
  L.ContextId = Current ? Current->Id : 0;
  L.IsCaptured = IsCaptured;
  if (IsCaptured)
    registry().recordCapturedKernel();
  return L;
}

/// For a launch that runs no clone. Says so if it is therefore not checked.
static bool lacksOwnChecks(const Kernel &Code) {
  if (!Code.has(abi::KernelInfo::IsGenerated))
    return false;
  announce(cat("a launch of ", Code.Name,
               " is not checked, because it cannot be given its bounds"));
  return true;
}

static void countLaunch(const Launch &L, bool IsChecked) {
  RunCounts *Counts = runCounts();
  if (!Counts || !L.Code)
    return;
  countLaunch(L.Stub, *L.Code, IsChecked);
  if (std::ranges::any_of(L.Arguments, [](const auto &A) {
        return A.Object && !A.Object->Slices && A.Object->hasUncheckedOwner() &&
               (A.Object->Foreign || A.Value != A.Object->Base);
      }))
    ++Counts->CoarseLaunches;
}

/// Gives the device the heap table and the stack that the checks of \p L need.
static void provideResources(const Launch &L, Context &Current) {
  if (L.Code->has(abi::KernelInfo::UsesHeap))
    Current.provideHeap();
  if (L.Code->has(abi::KernelInfo::HasOpenStack)) {
    Current.HasOpenStack = true;
    if (!L.IsCaptured)
      Current.widenStack();
  }
  if (L.Code->has(abi::KernelInfo::Waits) && !L.IsCaptured)
    Current.reserveFrames();
}

/// A graph gets the kernel itself, until it is instantiated (KernelNodes.h);
/// but the bounds of a framework's buffers are those at the capture.
/// The race check may swap a clone for the tracing one. A cooperative launch
/// that this would not fit runs the kernel itself, which can also be traced.
static bool mayUseClone(const op::LaunchKernel &Op, const Launch &L,
                        CUdevice Device) {
  const Kernel &Code = *L.Code;
  if (L.IsCaptured && (Op.Request.IsNode || !usesBuffers(L)))
    return false;
  return !Op.Request.IsCooperative || !hasRaceCheck() ||
         Code.has(abi::KernelInfo::IsGenerated) ||
         (Code.Tracing.Function &&
          keepsResidency(L, Code.Tracing, /*IsCooperative=*/true, Device));
}

static void findBounds(const ApiCall &C, op::LaunchKernel &Op, Launch &L,
                       Context &Current) {
  const LaunchRequest &Request = Op.Request;
  // A launch that is proved safe reports nothing, so a stale record does no
  // harm. If the last one was, try first without asking the driver.
  for (bool Confirm = L.IsCaptured || !L.Code->WasProved;; Confirm = true) {
    resolveArguments(C, Request.Arguments, L, Current, Confirm);
    prepareSuppressions(L);
    if (mayUseClone(Op, L, Current.Device)) {
      catchUpWithAttributes(*L.Code, L.SharedBytes);
      chooseClone(Op.Clone, L, Request.Arguments,
                  Request.IsCooperative && !Op.DropsCooperation, Current);
    }
    if (Confirm || Op.Clone.IsProved)
      break;
  }
  L.Code->WasProved = Op.Clone.IsProved;
}

static void prepareBuffers(op::LaunchKernel &Op, const Launch &L,
                           bool LooksUp) {
  if (!Op.Clone.IsProved || L.IsCaptured || hasRaceCheck())
    describeBuffers(L);
  if (LooksUp)
    buffers().Table.prepare(L);
  Op.ReadsBufferTable = LooksUp && !L.IsCaptured;
  if (L.IsCaptured && Op.Clone.Function)
    graphs()[captureOf(L.Stream).Graph].BoundLaunches.push_back(
        std::make_shared<Launch>(L));
  // The node that is being changed may be one of those.
  else if (Op.Node && Op.Node->Exec)
    graphs().edit(Op.Node->Exec).BoundLaunches.clear();
}

static void applyBlockSize(LaunchRequest &Request,
                           const abi::KernelInfo &Info) {
  const auto &[X, Y, Z] = Info.ClusterSize;
  if (!X || Request.Given)
    return;
  Request.Given = {Request.Grid, Request.Block};
  Request.Grid = {Request.Grid.x * X, Request.Grid.y * Y, Request.Grid.z * Z};
  Request.Block = {Info.BlockSize[0], Info.BlockSize[1], Info.BlockSize[2]};
}

void op::lookUp(ApiCall &C, LaunchKernel &Op) {
  if (const abi::Call *Site = std::exchange(LaunchSite, nullptr))
    C.adoptSource(*Site);
  C.begin();
  Op.Request.Stream = C.resolve(Op.Request.Stream);
  Op.Code = findKernel(C, Op.Request.Stub);
  if (Op.Code)
    applyBlockSize(Op.Request, Op.Code->Info);
  if (Op.Code && Op.Request.Extra && !Op.Request.Arguments) {
    Op.Unpacked = unpackArguments(Op.Request.Extra, *Op.Code);
    Op.Request.Arguments = Op.Unpacked.empty() ? nullptr : Op.Unpacked.data();
  }
}

void op::prepare(ApiCall &C, LaunchKernel &Op) {
  const LaunchRequest &Request = Op.Request;
  CloneChoice &Clone = Op.Clone;
  Place At = C.place();
  bool IsCaptured = Request.IsNode || isCapturing(Request.Stream);
  if (IsCaptured && !Op.Node)
    Op.Node = capturedNode(Request.Stream);

  // 1. Log the launch, for the reports that its kernel may cause.
  StateLock Lock;
  Context *Current = registry().currentContext();
  Launch &L = logLaunch(Op, At, Current, IsCaptured);
  Clone.LaunchNumber = L.Number;
  if (!Current || !L.Code || !L.Code->IsChecked ||
      (!Request.Arguments && L.Code->Info.NumParameters)) {
    bool IsChecked = L.Code && L.Code->IsChecked && !lacksOwnChecks(*L.Code);
    countLaunch(L, IsChecked);
    if (Current && IsChecked)
      registry().publish(*Current);
    return forgetUsage();
  }

  // 2. Make sure that it can run checked if it can run unchecked.
  provideResources(L, *Current);
  Op.DropsCooperation =
      Request.IsCooperative && fitsOnlyUnchecked(L, Current->Device);

  // 3. Find the bounds of its arguments, and the clone to pass them to.
  findBounds(C, Op, L, *Current);
  countLaunch(L, Clone.Function || !lacksOwnChecks(*L.Code));
  events::launchResolved(L);
  if (Op.Node)
    Op.Node->New.Kernel = std::make_shared<Launch>(L);

  // 4. Bring the device's table up to date, if the kernel may look at it.
  bool LooksUp = !Clone.Function || L.Code->has(abi::KernelInfo::UsesTable);
  if (Buffers::exist())
    prepareBuffers(Op, L, LooksUp);
  if (!Clone.Function)
    publishUntrackedArguments(L);
  if (LooksUp ||
      (!Clone.IsProved && std::ranges::any_of(L.Arguments, needsTable)))
    registry().publish(*Current);
  if (!IsCaptured)
    Current->orderAfterUploads(Request.Stream);
}

void op::perform(ApiCall &C, LaunchKernel &Op) {
  if (!(Op.Clone.Function || Op.DropsCooperation) || !launchByDriver(Op)) {
    // If the clone fails, the program's own call has the last word, and sets
    // the last error as it would have.
    if (Op.Clone.Function)
      publishTable(Op.Request.Stream);
    if (!C.run())
      return cancelLaunch(Op.Clone.LaunchNumber);
    if (Op.Clone.Function)
      lacksOwnChecks(*Op.Code);
  }
  if (Op.ReadsBufferTable) {
    StateLock Lock;
    buffers().Table.follow(Op.Request.Stream);
  }
  if (Op.Node && Op.Node->Exec) {
    StateLock Lock;
    kernelNodes().change(Op.Node->Exec, Op.Node->Old, Op.Node->New.Kernel.get(),
                         Op.Request.Arguments);
  }
  if (Op.Node)
    applyEdit(std::move(*Op.Node), /*IsCopy=*/false);
}

void op::prepare(ApiCall &C, LaunchGraph &Op) {
  forgetUsage();
  prepareExposedKernels(&C);
  Place At = C.place();
  {
    StateLock Lock;
    kernelNodes().refresh(Op.Exec);
    Context *Current = registry().currentContext();
    Launch &L = beginLaunch();
    L.At = At;
    L.Stream = Op.Stream;
    L.ContextId = Current ? Current->Id : 0;
    if (Current && !isCapturing(L.Stream))
      Current->widenStack();
  }
  publishTable(Op.Stream);
}

} // namespace cucheck

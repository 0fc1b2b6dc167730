#include "checks/order/Submissions.h"

#include "checks/order/Graphs.h"
#include "checks/order/Tracer.h"

namespace cucheck::order {

/// Null, with all work taken for finished, if the stream cannot be told.
static StreamRef findOrGiveUp(Races &All, cudaStream_t Handle) {
  StreamRef S = All.Order.find(Handle);
  if (!S)
    All.assumeAll();
  return S;
}

/// CUDA's rules of API synchronization behavior. An upload from pageable memory
/// may return a moment before it has landed, which programs rely on not to see.
static bool waitsForStream(const CopyWork &W, const CopyRequest &Request,
                           bool IsBlocking) {
  auto IsHosts = [](Residence R) {
    return R == Residence::Pinned || R == Residence::Pageable;
  };
  if (W.To == Residence::None)
    return IsBlocking;
  if (IsBlocking)
    return W.To != Residence::Device ||
           (W.From != Residence::Device && W.From != Residence::None);
  return W.To == Residence::Pageable || (IsHosts(W.To) && IsHosts(W.From)) ||
         (W.To != Residence::Device && W.From != Residence::Device &&
          Request.Direction == cudaMemcpyHostToHost);
}

cudaError_t submitCopy(const ApiCall &C, const CopyRequest &Request,
                       std::optional<cudaStream_t> Stream, RealCall Real) {
  cudaStream_t Handle = Stream.value_or(C.resolve(nullptr));
  auto W = std::make_shared<CopyWork>(describeCopy(C, Request));
  if (std::optional<CapturePoint> Point = CapturePoint::of(Handle)) {
    cudaError_t Result = Real();
    if (Result == cudaSuccess)
      Point->add(Handle, *W);
    return Result;
  }

  StreamRef S;
  bool JoinsDevices = false;
  {
    RaceLock All;
    S = findOrGiveUp(*All, Handle);
    // It is ordered with all the work of both devices.
    JoinsDevices =
        W->IsAcross && (!Stream || (S && S->What == Stream::Kind::Legacy));
    if (S && !JoinsDevices)
      All->submit({W}, S);
  }
  cudaError_t Result = Real();
  bool Waits = waitsForStream(*W, Request, !Stream);
  if (Result == cudaSuccess && !Waits && !JoinsDevices)
    return Result;
  RaceLock All;
  if (Result != cudaSuccess)
    W->IsExcused = true;
  else if (JoinsDevices)
    All->Order.assumeAll();
  else if (S || (S = All->Order.find(Handle)))
    All->Order.await(S->End);
  All->retire();
  return Result;
}

cudaError_t submitBatch(const ApiCall &C,
                        const std::vector<CopyRequest> &Requests,
                        cudaStream_t Stream, RealCall Real) {
  if (obscureCapture(Stream))
    return Real();
  std::vector<WorkRef> Batch;
  bool Waits = false;
  for (const CopyRequest &Request : Requests) {
    auto W = std::make_shared<CopyWork>(describeCopy(C, Request));
    Waits |= waitsForStream(*W, Request, /*IsBlocking=*/false);
    // Its attributes may have a source read before the call returns.
    W->Touches.erase(std::remove_if(W->Touches.begin(), W->Touches.end(),
                                    [](const Touch &T) { return !T.writes(); }),
                     W->Touches.end());
    Batch.push_back(std::move(W));
  }
  cudaError_t Result = Real();
  RaceLock All;
  StreamRef S = Result == cudaSuccess ? findOrGiveUp(*All, Stream) : nullptr;
  if (S)
    All->submit(Batch, S);
  if (S && Waits)
    All->Order.await(S->End);
  All->retire();
  return Result;
}

/// Whether the tracing clone can take the place of \p Chosen.
static bool canRunClone(const TracedKernel &Traced,
                        const LaunchRequest &Request, CUfunction Chosen) {
  const Clone &T = Traced.Tracing;
  auto Threads =
      static_cast<int>(Request.Block.x * Request.Block.y * Request.Block.z);
  // It may fit fewer blocks at once, but none that is traced waits for another.
  return Chosen && T.Function && Threads <= T.MaxThreads;
}

/// The events that a launch's attributes have it record.
static std::vector<cudaEvent_t> eventsOf(const cudaLaunchConfig_t *Config) {
  std::vector<cudaEvent_t> Events;
  for (unsigned I = 0; Config && Config->attrs && I < Config->numAttrs; ++I) {
    const cudaLaunchAttribute &A = Config->attrs[I];
    if (A.id == cudaLaunchAttributeProgrammaticEvent)
      Events.push_back(A.val.programmaticEvent.event);
    else if (A.id == cudaLaunchAttributeLaunchCompletionEvent)
      Events.push_back(A.val.launchCompletionEvent.event);
  }
  return Events;
}

cudaError_t submitLaunch(const ApiCall &C, const LaunchRequest &Request,
                         const std::shared_ptr<const Kernel> &Code,
                         CUfunction Chosen,
                         FunctionRef<cudaError_t(TracingClone &)> Launch) {
  TracingClone Clone;
  auto W = std::make_shared<Work>(describeLaunch(C, Request, Code));
  cudaStream_t Handle = C.resolve(Request.Stream);
  if (Request.IsNode) {
    prepareNode(std::move(*W));
    return Launch(Clone);
  }
  if (std::optional<CapturePoint> Point = CapturePoint::of(Handle)) {
    cudaError_t Result = Launch(Clone);
    if (Result == cudaSuccess)
      Point->add(Handle, std::move(*W));
    return Result;
  }

  std::optional<Tracer> Tracing;
  {
    RaceLock All;
    if (StreamRef S = findOrGiveUp(*All, Handle)) {
      Tracing.emplace(Handle, S);
      Tracing->consider(*All, *W);
      if (W->Traced && canRunClone(*W->Code, Request, Chosen))
        Clone = {W->Code->Tracing.Function, Tracer::wordsOf(*W)};
      else if (W->Traced && (!Chosen || !Code->General.Function))
        Tracing->arm(*All, {W});
      All->submit({W}, S);
      for (cudaEvent_t Event : eventsOf(Request.Config))
        All->Order.record(Event, *S);
    }
  }
  if (Tracing)
    Tracing->begin();
  cudaError_t Result = Launch(Clone);
  if (Tracing)
    Tracing->end();
  return Result;
}

void submitFree(const ApiCall &C, const AllocationRef &Freed,
                std::optional<cudaStream_t> Stream) {
  if (Stream && obscureCapture(*Stream))
    return;
  WorkRef W = Freed ? std::make_shared<Work>(describeFree(C, Freed)) : nullptr;
  RaceLock All;
  if (Freed)
    All->HostMemory.erase(Freed->Base);
  if (W && Stream) {
    if (StreamRef S = findOrGiveUp(*All, *Stream))
      All->submit({W}, S);
    return;
  }
  if (W && Freed->IsPooled && W->isFromCheckedCode()) {
    for (const auto &[Earlier, When, Known, UsesFlags] : All->pending())
      All->compare(Earlier, W);
    return;
  }
  // The free waits for the device, or nothing is known of the memory's reuse.
  All->assumeAll();
}

bool mayHaveWaiters() { return !isTracked() || RaceLock()->mayHaveWaiters(); }

void noteAllocation(const Allocation &New) {
  RaceLock All;
  Span Bytes{New.Base, New.end()};
  auto &Shared = All->HostMemory;
  Shared.erase(Shared.lower_bound(Bytes.Lo), Shared.lower_bound(Bytes.Hi));
  if (New.Kind == Memory::Managed)
    noteManagedMemory();
  if (!New.isDeviceOnly())
    Shared[Bytes.Lo] = Bytes.Hi;
  renewWatch();
  // An allocator orders the reuse of memory after its free.
  for (const auto &[W, When, Known, UsesFlags] : All->pending())
    if (W->What == Work::Kind::Free && W->Touches[0].Within.meets(Bytes))
      All->Order.assume(W->After);
  All->retire();
}

} // namespace cucheck::order

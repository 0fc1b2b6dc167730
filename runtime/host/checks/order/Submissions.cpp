// Puts allocations, frees, copies and kernels into the order of their streams.

#include "checks/order/Order.h"
#include "checks/order/Tracer.h"
#include "core/memory/Registry.h"

#include <algorithm>

namespace cucheck::order {

bool abandonCapture(cudaStream_t Stream) {
  if (!isCapturing(Stream))
    return false;
  if (cudaGraph_t Into = captureOf(Stream).Graph) {
    StateLock Lock;
    graphs()[Into].limit(Coverage::Nothing);
  }
  return true;
}

/// Keeps \p Does in the node, for GraphLaunches.cpp.
static void describeNode(NodeEdit &Edit, const OperationRef &Does) {
  Edit.New.UsesFlags = Does->usesFlags();
  if (!Does->waits())
    Edit.New.Description = std::shared_ptr<const Operation>(Does);
}

/// If the stream cannot be told, returns null and counts all operations as
/// finished.
static StreamRef findOrGiveUp(Races &All, cudaStream_t Handle) {
  StreamRef S = All.Order.find(Handle);
  if (!S)
    All.assumeAll();
  return S;
}

/// Whether the call waits for its stream, by CUDA's "API synchronization
/// behavior". A blocking upload from pageable memory may return just before the
/// data has arrived, but counts as waiting: programs widely rely on that.
static bool waitsForStream(const CopyOperation &W, const CopyRequest &Request,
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

void OrderCheck::before(const ApiCall &C, op::Copy &Op) {
  cudaStream_t Handle = Op.Stream.value_or(C.resolve(nullptr));
  if (Op.IsBatch) {
    if (abandonCapture(Handle))
      return;
    Submitted = std::make_shared<Submission>();
    for (const CopyRequest &Request : Op.Requests) {
      auto W = std::make_shared<CopyOperation>(describeCopy(C, Request));
      Submitted->Waits |= waitsForStream(*W, Request, /*IsBlocking=*/false);
      // Its attributes may have a source read before the call returns.
      W->Accesses.erase(
          std::remove_if(W->Accesses.begin(), W->Accesses.end(),
                         [](const Access &T) { return !T.writes(); }),
          W->Accesses.end());
      Submitted->Batch.push_back(std::move(W));
    }
    return;
  }

  auto W =
      std::make_shared<CopyOperation>(describeCopy(C, Op.Requests.front()));
  if (Op.Node)
    return describeNode(*Op.Node, W);
  if (isCapturing(Handle))
    return;
  W->LooksBlocking = !Op.Stream;
  Submitted = std::make_shared<Submission>();
  Submitted->Batch = {W};
  Submitted->Waits = waitsForStream(*W, Op.Requests.front(), !Op.Stream);
  RaceLock All;
  const StreamRef &S = Submitted->In = findOrGiveUp(*All, Handle);
  Submitted->JoinsDevices =
      W->IsAcross && (!Op.Stream || (S && S->What == Stream::Kind::Legacy));
  if (S && !Submitted->JoinsDevices)
    All->submit(Submitted->Batch, S);
}

void OrderCheck::after(const ApiCall &C, const op::Copy &Op) {
  if (!Submitted || (C.succeeded() && !Op.IsBatch && !Submitted->Waits &&
                     !Submitted->JoinsDevices))
    return;
  cudaStream_t Handle = Op.Stream.value_or(C.resolve(nullptr));
  StreamRef &S = Submitted->In;
  RaceLock All;
  if (!C.succeeded()) {
    Submitted->discard();
  } else if (Submitted->JoinsDevices) {
    All->Order.assumeAll();
  } else {
    // The first call of a thread has given it a context by now.
    if (!S)
      S = Op.IsBatch ? findOrGiveUp(*All, Handle) : All->Order.find(Handle);
    if (S && Op.IsBatch)
      All->submit(Submitted->Batch, S);
    if (S && Submitted->Waits)
      All->Order.await(S->End);
  }
  All->retire();
}

/// Whether the tracing clone can take the place of \p Chosen.
static bool canRunClone(const TracedKernel &Traced,
                        const LaunchRequest &Request, CUfunction Chosen) {
  const Clone &T = Traced.Tracing;
  auto Threads =
      static_cast<int>(Request.Block.x * Request.Block.y * Request.Block.z);
  // The clone may fit fewer blocks at once. That is safe, since a kernel whose
  // blocks wait for each other is never traced.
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

void OrderCheck::before(const ApiCall &C, op::LaunchKernel &Op) {
  const LaunchRequest &Request = Op.Request;
  auto W = std::make_shared<Operation>(describeLaunch(C, Request, Op.Code));
  if (Op.Node || isCapturing(Request.Stream)) {
    if (Op.Node || (Op.Node = capturedNode(Request.Stream)))
      describeNode(*Op.Node, W);
    return;
  }
  {
    RaceLock All;
    StreamRef S = findOrGiveUp(*All, Request.Stream);
    if (!S)
      return;
    Submitted = std::make_shared<Submission>();
    Tracer &Tracing = Submitted->Tracing.emplace(Request.Stream, S);
    Tracing.maybeTrace(*All, *W);
    CloneChoice &Clone = Op.Clone;
    if (W->Traced && canRunClone(*W->Code, Request, Clone.Function)) {
      Clone.Function = W->Code->Tracing.Function;
      Clone.ExtraWords = Tracer::wordsOf(*W);
    } else if (W->Traced && (!Clone.Function || !Op.Code->General.Function)) {
      Tracing.traceByKey(*All, {W});
    }
    All->submit({W}, S);
    for (cudaEvent_t Event : eventsOf(Request.Config))
      All->Order.record(Event, *S);
  }
  Submitted->Tracing->begin();
}

void OrderCheck::after(const ApiCall &, const op::LaunchKernel &) {
  if (Submitted)
    Submitted->Tracing->end();
}

void OrderCheck::before(const ApiCall &C, const op::Free &Op) {
  const AllocationRef &Freed = Op.Tracked;
  const op::OptionalStream &Stream = Op.Stream;
  if (!Op.Pointer || Op.With == op::Deallocator::Close ||
      (Op.IsCaptured && abandonCapture(*Stream)))
    return;
  OperationRef W =
      Freed ? std::make_shared<Operation>(describeFree(C, Freed)) : nullptr;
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

static void recordAllocation(const Allocation &New) {
  if (!New.Base || !New.Size)
    return;
  RaceLock All;
  Span Bytes{New.Base, New.end()};
  auto &Shared = All->HostMemory;
  Shared.erase(Shared.lower_bound(Bytes.Lo), Shared.lower_bound(Bytes.Hi));
  if (New.Kind == Memory::Managed)
    recordManagedMemory();
  if (!New.isDeviceOnly())
    Shared[Bytes.Lo] = Bytes.Hi;
  renewWatch();
  // An allocator orders the reuse of memory after its free.
  for (const auto &[W, When, Known, UsesFlags] : All->pending())
    if (W->What == Operation::Kind::Free && W->Accesses[0].Within.meets(Bytes))
      All->Order.assume(W->After);
  All->retire();
}

void OrderCheck::after(const ApiCall &C, const op::Allocate &Op) {
  if (Op.Stream && Op.New)
    after(C, op::Enqueue{*Op.Stream});
  if (Op.New)
    recordAllocation(*Op.New);
}

void OrderCheck::after(const ApiCall &, const op::Adopt &Op) {
  if (Op.New)
    recordAllocation(*Op.New);
}

} // namespace cucheck::order

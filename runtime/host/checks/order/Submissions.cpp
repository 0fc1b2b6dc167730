// Puts allocations, frees, copies and kernels into the order of their streams.

#include "checks/order/Order.h"
#include "checks/order/Tracer.h"
#include "core/memory/Registry.h"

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

/// If \p Does goes into a graph, as \p Node or by a capture of \p Stream, keeps
/// it in that node for GraphLaunches.cpp, and returns true.
static bool keepInGraph(const OperationRef &Does, std::optional<NodeEdit> &Node,
                        cudaStream_t Stream) {
  if (!Node && !isCapturing(Stream))
    return false;
  if (Node || (Node = capturedNode(Stream))) {
    Node->New.UsesFlags = Does->usesFlags();
    if (!Does->waits())
      Node->New.Description = std::shared_ptr<const Operation>(Does);
  }
  return true;
}

void OrderCheck::before(const ApiCall &C, op::Copy &Op) {
  cudaStream_t Handle = Op.Stream.value_or(C.resolve(nullptr));
  if (Op.IsBatch) {
    if (abandonCapture(Handle))
      return;
    Submitted = std::make_shared<Submission>();
    for (const CopyRequest &Request : Op.Requests) {
      auto W = describeCopy(C, Request, /*IsBlocking=*/false);
      Submitted->Waits |= W->CallWaits;
      // Its attributes may have a source read before the call returns.
      std::erase_if(W->Accesses, std::not_fn(&Access::writes));
      Submitted->Batch.push_back(std::move(W));
    }
    return;
  }

  auto W = describeCopy(C, Op.Requests.front(), /*IsBlocking=*/!Op.Stream);
  if (keepInGraph(W, Op.Node, Handle))
    return;
  W->LooksBlocking = !Op.Stream;
  Submitted = std::make_shared<Submission>();
  Submitted->Batch = {W};
  Submitted->Waits = W->CallWaits;
  RaceLock All;
  const StreamRef &S = Submitted->In = All->findOrGiveUp(Handle);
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
      S = Op.IsBatch ? All->findOrGiveUp(Handle) : All->Order.find(Handle);
    if (S && Op.IsBatch)
      All->submit(Submitted->Batch, S);
    if (S && Submitted->Waits)
      All->Order.await(S->End);
  }
  All->retire();
}

/// Whether the tracing clone \p T can take the place of the chosen one. It may
/// fit fewer blocks at once. That is safe, since a kernel that polls is never
/// traced, and a cooperative launch has a clone only if \p T fits it.
static bool canRunClone(const Clone &T, const op::LaunchKernel &Op) {
  return Op.Clone.Function && T.Function &&
         static_cast<int>(volume(Op.Request.Block)) <= T.MaxThreads;
}

/// Records the events that a launch's attributes name.
static void recordEvents(const LaunchRequest &Request, Streams &Order,
                         Stream &S) {
  for (const cudaLaunchAttribute &A : Request.Attributes) {
    if (A.id == cudaLaunchAttributeProgrammaticEvent)
      Order.record(A.val.programmaticEvent.event, S);
    else if (A.id == cudaLaunchAttributeLaunchCompletionEvent)
      Order.record(A.val.launchCompletionEvent.event, S);
  }
}

static bool isDependentLaunch(const LaunchRequest &Request) {
  return std::ranges::any_of(Request.Attributes, [](const auto &A) {
    return A.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
           A.val.programmaticStreamSerializationAllowed;
  });
}

void OrderCheck::before(const ApiCall &C, op::LaunchKernel &Op) {
  const LaunchRequest &Request = Op.Request;
  OperationRef W = describeLaunch(C, Op);
  if (keepInGraph(W, Op.Node, Request.Stream))
    return;
  {
    RaceLock All;
    StreamRef S = All->findOrGiveUp(Request.Stream);
    if (!S)
      return;
    OperationRef Primary;
    if (isDependentLaunch(Request)) {
      All->HasDependentLaunches = true;
      Primary = All->latestKernelIn(*S);
    }
    Submitted = std::make_shared<Submission>();
    Tracer &Tracing = Submitted->Tracing.emplace(Request.Stream, S);
    Tracing.maybeTrace(*All, *W);
    CloneChoice &Clone = Op.Clone;
    if (W->Traced && canRunClone(W->Code->Tracing, Op)) {
      Clone.Function = W->Code->Tracing.Function;
      Clone.ExtraWords = Tracer::wordsOf(*W);
    } else if (W->Traced && (!Clone.Function || !Op.Code->General.Function)) {
      Tracing.traceByKey(*All, {W});
    }
    if (All->submit({W}, S) && Primary)
      All->compareDependent(Primary, W);
    recordEvents(Request, All->Order, *S);
  }
  Submitted->Tracing->begin();
}

void OrderCheck::after(const ApiCall &, const op::LaunchKernel &) {
  if (Submitted)
    Submitted->Tracing->end();
}

void OrderCheck::before(const ApiCall &C, const op::Free &Op) {
  const AllocationRef &Freed = Op.Tracked;
  if (!Op.Pointer || Op.With == op::Deallocator::Close ||
      (Op.IsCaptured && abandonCapture(*Op.Stream)))
    return;
  // Only a pool's memory is freed without waiting for the device.
  if (Freed && Freed->IsShared && (Freed->IsPooled || Op.Stream))
    checkTexturesOver(C, Freed, Op.Stream);
  OperationRef W =
      Freed ? describeLifetime(C, Operation::Kind::Free, Freed) : nullptr;
  RaceLock All;
  if (Freed)
    All->HostMemory.erase(Freed->Base);
  // Whatever gets these addresses next has nothing to do with that allocation.
  if (Freed && Freed->IsPooled)
    All->forgetAllocation(*Freed);
  if (W && Op.Stream) {
    if (StreamRef S = All->findOrGiveUp(*Op.Stream))
      All->submit({W}, S);
  } else if (W && Freed->IsPooled && W->isFromCheckedCode()) {
    for (const Races::Entry &Earlier : All->pending())
      All->compare(Earlier.Does, W);
  } else {
    // The free waits for the device, or nothing is known of the memory's reuse.
    All->assumeAll();
  }
}

static void recordAllocation(const AllocationRef &New) {
  if (!New || !New->Base || !New->Size)
    return;
  RaceLock All;
  Span Bytes{New->Base, New->end()};
  auto &Shared = All->HostMemory;
  Shared.erase(Shared.lower_bound(Bytes.Lo), Shared.lower_bound(Bytes.Hi));
  if (New->Kind == Memory::Managed)
    HasManagedMemory = true;
  if (!New->isDeviceOnly())
    Shared[Bytes.Lo] = Bytes.Hi;
  ++WatchGeneration;
  // An allocator orders the reuse of memory after its free.
  for (const auto &[W, When, Known, UsesFlags] : All->pending())
    if (W->What == Operation::Kind::Free && W->Accesses[0].Within.meets(Bytes))
      All->Order.assume(W->After);
  All->retire();
}

void OrderCheck::after(const ApiCall &C, const op::Allocate &Op) {
  recordAllocation(Op.New);
  if (!Op.Stream || !Op.New)
    return;
  OperationRef W = describeLifetime(C, Operation::Kind::Allocate, Op.New);
  if (!W->isFromCheckedCode())
    return after(C, op::Enqueue{*Op.Stream});
  RaceLock All;
  if (StreamRef S = All->findOrGiveUp(C.resolve(*Op.Stream)))
    All->submit({W}, S);
}

void OrderCheck::after(const ApiCall &, const op::Adopt &Op) {
  recordAllocation(Op.New);
}

} // namespace cucheck::order

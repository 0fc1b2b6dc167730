#include "device/Streams.h"

namespace cucheck::cpu {

void synchronize(const JobRef &Awaited) {
  queue().wait(Awaited);
  flushKernelOutput();
}

static bool isOver(const JobRef &J) { return !J || (J->IsDone && !J->Error); }

[[noreturn]] static void spoil(Capture &C, cudaError_t Error) {
  C.IsInvalid = true;
  throw Failure{Error};
}

static constexpr unsigned NodeIndexBits = 32;

static void capture(Stream &S, Work What) {
  require(!S.Capturing->IsInvalid, cudaErrorStreamCaptureInvalidated);
  std::vector<Graph::Node> &Nodes = S.Capturing->Recorded->Nodes;
  auto *Handle = reinterpret_cast<cudaGraphNode_t>(
      S.Capturing->Id << NodeIndexBits | Nodes.size());
  Nodes.push_back({std::move(What), S.Frontier, Handle, std::nullopt});
  S.Frontier = {Nodes.size() - 1};
}

void Graph::listNodes(cudaGraphNode_t *Handles, size_t &Count) const {
  for (size_t I = 0; Handles && I < Count; ++I)
    Handles[I] = I < Nodes.size() ? Nodes[I].Handle : nullptr;
  Count = Handles ? std::min(Count, Nodes.size()) : Nodes.size();
}

Streams::Streams() : Legacy(add(cudaStreamDefault)) {}

std::shared_ptr<Stream> Streams::add(unsigned Flags) {
  std::erase_if(All,
                [](auto &S) { return S.use_count() == 1 && isOver(S->Last); });
  auto New = std::make_shared<Stream>();
  New->Flags = Flags;
  New->Id = ++LastId;
  return All.emplace_back(New);
}

Stream &Streams::find(cudaStream_t Handle) {
  if (!Handle || Handle == cudaStreamLegacy)
    return *Legacy;
  if (Handle != cudaStreamPerThread)
    return *Named.get(Handle);
  // The per-thread stream is kept as a raw handle, so that it can still be used
  // while the thread's destructors run.
  static thread_local cudaStream_t Own;
  static thread_local uint64_t OwnGeneration;
  if (!Own || OwnGeneration != Legacy->Id) {
    Own = Named.add(add(cudaStreamDefault));
    OwnGeneration = Legacy->Id;
  }
  return *Named.get(Own);
}

cudaStream_t Streams::create(unsigned Flags, int Priority) {
  std::lock_guard Lock(Mutex);
  std::shared_ptr<Stream> New = add(Flags);
  New->Priority = Priority;
  return Named.add(New);
}

void Streams::destroy(cudaStream_t Handle) {
  std::lock_guard Lock(Mutex);
  std::shared_ptr<Stream> Old = Named.remove(Handle);
  if (Old->isCapturing() && Old->Capturing->Origin == Old.get())
    Old->Capturing->HasEnded = true;
}

Stream Streams::describe(cudaStream_t Handle) {
  std::lock_guard Lock(Mutex);
  return find(Handle);
}

/// The legacy stream and the blocking ones wait for each other.
std::vector<JobRef> Streams::predecessors(Stream &S, const JobRef &Also) {
  if (S.Flags & cudaStreamNonBlocking)
    return {Also, S.Last};
  if (&S != Legacy.get())
    return {Also, S.Last, Legacy->Last};
  std::vector<JobRef> Jobs = {Also};
  for (const auto &Other : All) {
    if (Other->Flags & cudaStreamNonBlocking)
      continue;
    if (Other->isCapturing())
      spoil(*Other->Capturing, cudaErrorStreamCaptureImplicit);
    Jobs.push_back(Other->Last);
  }
  return Jobs;
}

JobRef Streams::submit(cudaStream_t Handle, Work What) {
  std::unique_lock Lock(Mutex);
  Stream &S = find(Handle);
  if (S.isCapturing()) {
    capture(S, std::move(What));
    return nullptr;
  }
  JobRef New = S.Last = queue().add(std::move(What), predecessors(S));
  // Jobs are started outside the lock, because a copy may run on the spot.
  Lock.unlock();
  return queue().start(New);
}

void Streams::captureMemory(cudaStream_t Handle, Work What, NodeMemory Step) {
  std::lock_guard Lock(Mutex);
  Stream &S = find(Handle);
  require(S.isCapturing(), cudaErrorIllegalState);
  capture(S, std::move(What));
  S.Capturing->Recorded->Nodes.back().Memory = std::move(Step);
}

std::pair<std::shared_ptr<Graph>, size_t>
Streams::findNode(cudaGraphNode_t Handle) {
  std::lock_guard Lock(Mutex);
  auto Found = Captured.find(addressOf(Handle) >> NodeIndexBits);
  std::shared_ptr<Graph> Owner =
      Found == Captured.end() ? nullptr : Found->second.lock();
  size_t Index = addressOf(Handle) % (uint64_t{1} << NodeIndexBits);
  require(Owner && Index < Owner->Nodes.size());
  return {Owner, Index};
}

void Streams::launch(cudaGraphExec_t Executable, cudaStream_t Handle) {
  std::shared_ptr<Graph> G = Executables.get(Executable);
  std::unique_lock Lock(Mutex);
  Stream &S = find(Handle);
  if (S.isCapturing()) {
    for (const Graph::Node &N : G->Nodes)
      capture(S, N.What);
    return;
  }
  std::vector<JobRef> Jobs = {queue().add({}, predecessors(S, G->Last))};
  for (const Graph::Node &N : G->Nodes) {
    if (N.Memory)
      memory().setClaim(N.Memory->Block, N.Memory->Size != 0);
    std::vector<JobRef> Before = {Jobs.front()};
    for (size_t Earlier : N.After)
      Before.push_back(Jobs[Earlier + 1]);
    Jobs.push_back(queue().add(N.What, Before));
  }
  Jobs.push_back(G->Last = S.Last = queue().add({}, Jobs));
  Lock.unlock();
  std::for_each(Jobs.rbegin(), Jobs.rend(), [](auto &J) { queue().start(J); });
}

void Streams::record(cudaEvent_t Which, cudaStream_t Handle) {
  std::shared_ptr<Event> E = Events.get(Which);
  std::unique_lock Lock(Mutex);
  Stream &S = find(Handle);
  if (S.isCapturing()) {
    require(!S.Capturing->IsInvalid, cudaErrorStreamCaptureInvalidated);
    static_cast<Position &>(*E) = {nullptr, S.Capturing, S.Frontier};
    return;
  }
  JobRef New = S.Last = queue().add({}, predecessors(S));
  static_cast<Position &>(*E) = {New, nullptr, {}};
  Lock.unlock();
  queue().start(New);
}

void Streams::recordAll(cudaEvent_t Which) {
  std::shared_ptr<Event> E = Events.get(Which);
  forbidBesideAnyCapture();
  JobRef End = endOfAll();
  std::lock_guard Lock(Mutex);
  static_cast<Position &>(*E) = {End, nullptr, {}};
}

void Streams::waitEvent(cudaStream_t Handle, cudaEvent_t Which) {
  std::shared_ptr<Event> E = Events.get(Which);
  std::unique_lock Lock(Mutex);
  Stream &S = find(Handle);
  if (E->isCapturing()) {
    if (&S == Legacy.get())
      spoil(*E->Capturing, cudaErrorStreamCaptureImplicit);
    if (!S.isCapturing())
      S.Frontier.clear();
    else if (S.Capturing != E->Capturing)
      spoil(*S.Capturing, cudaErrorStreamCaptureMerge);
    S.Capturing = E->Capturing;
    S.Frontier.insert(E->Frontier.begin(), E->Frontier.end());
    return;
  }
  if (S.isCapturing()) {
    if (E->Last)
      spoil(*S.Capturing, cudaErrorStreamCaptureIsolation);
    return;
  }
  JobRef New = S.Last = queue().add({}, predecessors(S, E->Last));
  Lock.unlock();
  queue().start(New);
}

/// A job that is done once all of \p Jobs are. Finished jobs are left out, so
/// that a program which polls does not build up a chain of them.
static JobRef join(std::vector<JobRef> Jobs) {
  std::erase_if(Jobs, isOver);
  if (Jobs.size() <= 1)
    return Jobs.empty() ? nullptr : Jobs.front();
  return queue().start(queue().add({}, Jobs));
}

JobRef Streams::end(cudaStream_t Handle) {
  std::unique_lock Lock(Mutex);
  Stream &S = find(Handle);
  if (S.isCapturing())
    spoil(*S.Capturing, cudaErrorStreamCaptureUnsupported);
  JobRef Last = &S == Legacy.get() ? S.Last = join(predecessors(S)) : S.Last;
  Lock.unlock();
  forbidDuringCapture();
  return Last;
}

JobRef Streams::end(cudaEvent_t Which) {
  std::shared_ptr<Event> E = Events.get(Which);
  std::unique_lock Lock(Mutex);
  if (E->isCapturing())
    spoil(*E->Capturing, cudaErrorCapturedEvent);
  JobRef Last = E->Last;
  Lock.unlock();
  forbidDuringCapture();
  return Last;
}

JobRef Streams::endOfAll() {
  std::lock_guard Lock(Mutex);
  std::vector<JobRef> Jobs;
  Jobs.reserve(All.size());
  for (const auto &S : All)
    Jobs.push_back(S->Last);
  return join(Jobs);
}

void Streams::beginCapture(cudaStream_t Handle, cudaStreamCaptureMode Mode) {
  require(Mode <= cudaStreamCaptureModeRelaxed);
  std::lock_guard Lock(Mutex);
  Stream &S = find(Handle);
  require(&S != Legacy.get(), cudaErrorStreamCaptureUnsupported);
  require(!S.isCapturing(), cudaErrorIllegalState);
  auto Recorded = std::make_shared<Graph>();
  S.Capturing = std::make_shared<Capture>(
      Capture{Recorded, Graphs.add(Recorded), ++LastId, Mode,
              std::this_thread::get_id(), &S});
  std::erase_if(Captured, [](auto &Each) { return Each.second.expired(); });
  Captured[LastId] = Recorded;
  S.Frontier.clear();
}

/// Whether every node leads to one of \p Frontier.
static bool isJoined(const Graph &G, std::set<size_t> Frontier) {
  for (size_t I = G.Nodes.size(); I-- > 0;) {
    if (!Frontier.count(I))
      return false;
    Frontier.insert(G.Nodes[I].After.begin(), G.Nodes[I].After.end());
  }
  return true;
}

cudaGraph_t Streams::endCapture(cudaStream_t Handle) {
  std::lock_guard Lock(Mutex);
  Stream &S = find(Handle);
  require(S.isCapturing(), cudaErrorIllegalState);
  Capture &C = *S.Capturing;
  if (C.Origin != &S)
    spoil(C, cudaErrorStreamCaptureUnmatched);
  require(C.Mode == cudaStreamCaptureModeRelaxed ||
              C.Owner == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread);
  C.HasEnded = true;
  if (isJoined(*std::exchange(C.Recorded, nullptr), S.Frontier) && !C.IsInvalid)
    return C.Handle;
  Graphs.remove(C.Handle);
  throw Failure{C.IsInvalid ? cudaErrorStreamCaptureInvalidated
                            : cudaErrorStreamCaptureUnjoined};
}

cudaStreamCaptureStatus
Streams::describeCapture(cudaStream_t Handle, uint64_t *Id, cudaGraph_t *Into,
                         const cudaGraphNode_t **Frontier, size_t *Count) {
  std::lock_guard Lock(Mutex);
  Stream &S = find(Handle);
  if (!S.isCapturing())
    return cudaStreamCaptureStatusNone;
  if (S.Capturing->IsInvalid)
    return cudaStreamCaptureStatusInvalidated;
  if (Id)
    *Id = S.Capturing->Id;
  if (Into)
    *Into = S.Capturing->Handle;
  if (Count)
    *Count = S.Frontier.size();
  if (Frontier) {
    S.Shown.clear();
    for (size_t Index : S.Frontier)
      S.Shown.push_back(S.Capturing->Recorded->Nodes[Index].Handle);
    *Frontier = S.Shown.data();
  }
  return cudaStreamCaptureStatusActive;
}

cudaStreamCaptureMode &Streams::threadCaptureMode() {
  static thread_local cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal;
  return Mode;
}

void Streams::forbidDuringCapture() {
  cudaStreamCaptureMode Mode = threadCaptureMode();
  if (Mode == cudaStreamCaptureModeRelaxed)
    return;
  std::lock_guard Lock(Mutex);
  for (const auto &S : All) {
    if (!S->isCapturing())
      continue;
    Capture &C = *S->Capturing;
    if (C.Owner == std::this_thread::get_id()
            ? C.Mode != cudaStreamCaptureModeRelaxed
            : C.Mode == cudaStreamCaptureModeGlobal && C.Mode == Mode)
      spoil(C, cudaErrorStreamCaptureUnsupported);
  }
}

void Streams::forbidBesideAnyCapture() {
  std::lock_guard Lock(Mutex);
  bool Any = false;
  for (const auto &S : All)
    if (S->isCapturing())
      Any = S->Capturing->IsInvalid = true;
  require(!Any, cudaErrorStreamCaptureUnsupported);
}

void Streams::reset() {
  Events.clear();
  Graphs.clear();
  Executables.clear();
  std::lock_guard Lock(Mutex);
  Named.clear();
  Captured.clear();
  All.clear();
  Legacy = add(cudaStreamDefault);
}

} // namespace cucheck::cpu

#include "checks/order/Calls.h"

#include "checks/order/Graphs.h"
#include "checks/order/Races.h"
#include "checks/order/Tracking.h"
#include "checks/order/Verdicts.h"

#include <set>

namespace cucheck::order {

/// Applies \p Change if the call has succeeded, and returns \p Result.
template <typename Callable>
static cudaError_t update(cudaError_t Result, Callable Change) {
  if (isTracked() && Result == cudaSuccess) {
    RaceLock All;
    Change(All->Order);
    All->retire();
  }
  return Result;
}

/// The same for a call on a stream, unless that is being captured.
template <typename Callable>
static cudaError_t updateStream(const ApiCall &C, cudaStream_t Handle,
                                cudaError_t Result, Callable Change) {
  if (!isTracked() || isCapturing(Handle = C.resolve(Handle)))
    return Result;
  return update(Result, [&](Streams &Order) {
    if (StreamRef S = Order.find(Handle))
      Change(Order, *S);
    else
      Order.assumeAll();
  });
}

cudaError_t createStream(const ApiCall &C, const cudaStream_t *Out,
                         unsigned Flags, cudaError_t Result) {
  return update(Result,
                [&](Streams &Order) { Order.create(*Out, Flags, C.place()); });
}

// Once a handle is dead, another thread may get it.
cudaError_t destroyStream(cudaStream_t Stream, RealCall Real) {
  update(cudaSuccess, [&](Streams &Order) { Order.destroy(Stream); });
  return Real();
}

cudaError_t createEvent(const cudaEvent_t *Out, unsigned Flags,
                        cudaError_t Result) {
  return update(Result, [&](Streams &Order) {
    if (Flags & cudaEventInterprocess)
      Order.forgetEvent(*Out);
    else
      Order.createEvent(*Out);
  });
}

cudaError_t destroyEvent(cudaEvent_t Event, RealCall Real) {
  update(cudaSuccess, [&](Streams &Order) { Order.forgetEvent(Event); });
  return Real();
}

cudaError_t record(const ApiCall &C, cudaEvent_t Event, cudaStream_t Stream,
                   unsigned Flags, cudaError_t Result) {
  if (isTracked() && Flags)
    obscureCapture(C.resolve(Stream));
  return updateStream(C, Stream, Result,
                      [&](Streams &Order, auto &S) { Order.record(Event, S); });
}

cudaError_t waitFor(const ApiCall &C, cudaEvent_t Event, cudaStream_t Stream,
                    unsigned Flags, cudaError_t Result) {
  if (isTracked() && Flags)
    obscureCapture(C.resolve(Stream));
  return updateStream(C, Stream, Result,
                      [&](Streams &Order, auto &S) { Order.wait(S, Event); });
}

cudaError_t enqueue(const ApiCall &C, cudaStream_t Stream, cudaError_t Result) {
  return updateStream(C, Stream, Result,
                      [](Streams &Order, auto &S) { Order.enqueue(S); });
}

cudaError_t await(const ApiCall &C, std::optional<cudaStream_t> Stream,
                  cudaError_t Result) {
  // A failure that ends the context ends its work too.
  if (Result != cudaSuccess)
    update(cudaSuccess, [](Streams &Order) { Order.assumeAll(); });
  if (!Stream)
    return update(Result, [](Streams &Order) { Order.awaitDevice(); });
  return updateStream(C, *Stream, Result, [](Streams &Order, auto &S) {
    Order.await(Order.endOf(S));
  });
}

cudaError_t awaitEvent(cudaEvent_t Event, cudaError_t Result) {
  return update(Result, [&](Streams &Order) { Order.await(Event); });
}

cudaError_t query(const ApiCall &C, cudaStream_t Stream, cudaError_t Result) {
  return C.isResultUsed() && Result != cudaErrorNotReady
             ? await(C, Stream, Result)
             : Result;
}

cudaError_t queryEvent(const ApiCall &C, cudaEvent_t Event,
                       cudaError_t Result) {
  return C.isResultUsed() ? awaitEvent(Event, Result) : Result;
}

cudaError_t resetDevice(RealCall Real) {
  if (!isTracked())
    return Real();
  finishRaces();
  uint64_t Id = currentContextId();
  {
    RaceLock All;
    All->Pools.erase(Id);
    All->Order.dropContext(Id);
    All->retire();
    obscureGraphs();
  }
  return Real();
}

namespace {

/// What a call may do to the order that no wrapper accounts for.
enum class Effect {
  None,
  /// It may be work in the legacy stream, which orders the blocking ones.
  Enqueues,
  Synchronizes,
  Blocks,
  ChangesNodes,
  AddsUnknownNodes,
};

} // namespace

static Effect effectOf(std::string_view Callee) {
  static const auto &Wrapped = *new std::set<std::string_view>{
#define CUCHECK_API(Name, Parameters, ...) #Name,
#include "cucheck/abi/Api.def"
  };
  auto Has = [&](std::initializer_list<const char *> Parts) {
    return std::any_of(Parts.begin(), Parts.end(), [&](const char *Part) {
      return Callee.find(Part) != std::string_view::npos;
    });
  };
  if (Has({"cudaWaitExternalSemaphores"}))
    return Effect::Blocks;
  if (Has({"Get", "AddEmptyNode", "AddKernelNode", "AddMemsetNode"}) ||
      (Has({"AddMemcpyNode"}) && !Has({"Symbol"})))
    return Effect::None;
  if (Has({"cudaGraphUpload"}))
    return Effect::Enqueues;
  if (Has({"NodeSet", "NodeCopy", "DestroyNode", "AddDependencies",
           "RemoveDependencies", "AddMemcpyNode"}))
    return Effect::ChangesNodes;
  if (Has({"cudaGraphAdd", "ToGraph", "Conditional"}))
    return Effect::AddsUnknownNodes;
  if (Has({"FreeArray", "FreeMipmapped", "Graphics", "External", "Ipc",
           "PeerAccess", "SetLimit", "ThreadExit"}) ||
      (!Wrapped.count(Callee) &&
       Has({"Async", "Launch", "Memcpy", "Memset", "Synchronize"})))
    return Effect::Synchronizes;
  return Effect::None;
}

void finishCall(const ApiCall &C) {
  using Effects = std::unordered_map<std::string_view, Effect>;
  if (RaceLock::isHeld())
    return;
  RaceLock All;
  Effects &Known = singleton<Effects>();
  auto Found = Known.find(C.callee());
  if (Found == Known.end())
    Found = Known.emplace(intern(C.callee()), effectOf(C.callee())).first;
  switch (Found->second) {
  case Effect::None:
    break;
  case Effect::Enqueues:
    if (StreamRef Legacy = All->Order.find(nullptr))
      All->Order.enqueue(*Legacy);
    break;
  case Effect::Blocks:
    All->Order.blind();
    obscureGraphs();
    [[fallthrough]];
  case Effect::Synchronizes:
    All->assumeAll();
    break;
  case Effect::ChangesNodes:
    blankGraphs();
    break;
  case Effect::AddsUnknownNodes:
    obscureGraphs();
    break;
  }
  All->settle();
}

} // namespace cucheck::order

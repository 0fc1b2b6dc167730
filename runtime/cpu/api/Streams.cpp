// cudart's streams, events and graphs.

#include "api/Api.h"

using namespace cucheck::cpu;

static cudaStream_t createStream(unsigned Flags, int Priority) {
  require(Flags <= cudaStreamNonBlocking);
  return streams().create(Flags, std::clamp(Priority, GreatestPriority, 0));
}

static cudaEvent_t createEvent(unsigned Flags) {
  require(Flags < cudaEventInterprocess);
  return streams().Events.add(std::make_shared<Event>(Event{{}, Flags}));
}

static cudaError_t query(const JobRef &Asked) {
  if (!queue().isDone(Asked))
    return cudaErrorNotReady;
  flushKernelOutput();
  return cudaSuccess;
}

static cudaError_t measure(float &Milliseconds, cudaEvent_t From,
                           cudaEvent_t To) {
  JobRef Start = streams().end(From);
  JobRef End = streams().end(To);
  unsigned Flags =
      streams().Events.get(From)->Flags | streams().Events.get(To)->Flags;
  require(Start && End && !(Flags & cudaEventDisableTiming),
          cudaErrorInvalidResourceHandle);
  if (!queue().isDone(Start) || !queue().isDone(End))
    return cudaErrorNotReady;
  using Span = std::chrono::duration<float, std::milli>;
  Milliseconds = Span(End->FinishedAt - Start->FinishedAt).count();
  return cudaSuccess;
}

static void callOnHost(cudaStream_t Stream, cudaHostFn_t Call, void *Data) {
  streams().submit(Stream, {Work::HostFunction, [=] {
                              flushKernelOutput();
                              Call(Data);
                              return cudaSuccess;
                            }});
}

/// Unlike a host function, a callback is also called after a failure.
static void addCallback(cudaStream_t On, cudaStream_t Named,
                        cudaStreamCallback_t Callback, void *Data) {
  require(!streams().captureStatus(On), cudaErrorStreamCaptureUnsupported);
  auto Call = [=] {
    flushKernelOutput();
    Callback(Named, queue().firstError(), Data);
    return queue().firstError();
  };
  streams().submit(On, {Work::Callback, Call});
}

static std::shared_ptr<Graph> copyOf(cudaGraph_t Handle) {
  return std::make_shared<Graph>(*streams().Graphs.get(Handle));
}

static cudaError_t update(Graph &Old, const Graph &New,
                          cudaGraphExecUpdateResultInfo &Info) {
  auto IsAlike = [](const Graph::Node &A, const Graph::Node &B) {
    return A.What.Kind == B.What.Kind && A.After == B.After;
  };
  Info = {};
  if (!std::ranges::equal(Old.Nodes, New.Nodes, IsAlike)) {
    Info.result = cudaGraphExecUpdateErrorTopologyChanged;
    return cudaErrorGraphExecUpdateFailure;
  }
  Old.Nodes = New.Nodes;
  return cudaSuccess;
}

// clang-format off
CUCHECK_CUDART(cudaStreamCreate, (cudaStream_t *Out), deref(Out) = createStream(0, 0))
CUCHECK_CUDART(cudaStreamCreateWithFlags, (cudaStream_t *Out, unsigned Flags),
  deref(Out) = createStream(Flags, 0))
CUCHECK_CUDART(cudaStreamCreateWithPriority, (cudaStream_t *Out, unsigned Flags, int Priority),
  deref(Out) = createStream(Flags, Priority))
CUCHECK_CUDART(cudaStreamDestroy, (cudaStream_t Stream), streams().destroy(Stream))
CUCHECK_STREAMED(cudaStreamGetFlags, _ptsz, (cudaStream_t Stream, unsigned *Out),
  deref(Out) = streams().describe(On(Stream)).Flags)
CUCHECK_STREAMED(cudaStreamGetPriority, _ptsz, (cudaStream_t Stream, int *Out),
  deref(Out) = streams().describe(On(Stream)).Priority)
CUCHECK_STREAMED(cudaStreamGetId, _ptsz, (cudaStream_t Stream, unsigned long long *Out),
  deref(Out) = streams().describe(On(Stream)).Id)
CUCHECK_STREAMED(cudaStreamGetDevice, _ptsz, (cudaStream_t Stream, int *Out),
  streams().describe(On(Stream)); deref(Out) = 0)
CUCHECK_STREAMED(cudaStreamSynchronize, _ptsz, (cudaStream_t Stream),
  synchronize(streams().end(On(Stream))))
CUCHECK_STREAMED(cudaStreamQuery, _ptsz, (cudaStream_t Stream),
  Status = query(streams().end(On(Stream))))
CUCHECK_STREAMED(cudaStreamWaitEvent, _ptsz, (cudaStream_t Stream, cudaEvent_t Which, unsigned Flags),
  require(!Flags, cudaErrorNotSupported); streams().waitEvent(On(Stream), Which))
CUCHECK_STREAMED(cudaLaunchHostFunc, _ptsz, (cudaStream_t Stream, cudaHostFn_t Function, void *Data),
  require(Function); callOnHost(On(Stream), Function, Data))
CUCHECK_STREAMED(cudaStreamAddCallback, _ptsz, (cudaStream_t Stream, cudaStreamCallback_t Callback, void *Data, unsigned Flags),
  require(Callback && !Flags); addCallback(On(Stream), Stream, Callback, Data))

CUCHECK_CUDART(cudaEventCreate, (cudaEvent_t *Out), deref(Out) = createEvent(0))
CUCHECK_CUDART(cudaEventCreateWithFlags, (cudaEvent_t *Out, unsigned Flags),
  deref(Out) = createEvent(Flags))
CUCHECK_CUDART(cudaEventDestroy, (cudaEvent_t Which), streams().Events.remove(Which))
CUCHECK_STREAMED(cudaEventRecord, _ptsz, (cudaEvent_t Which, cudaStream_t Stream),
  streams().record(Which, On(Stream)))
CUCHECK_STREAMED(cudaEventRecordWithFlags, _ptsz, (cudaEvent_t Which, cudaStream_t Stream, unsigned Flags),
  require(!Flags, cudaErrorNotSupported); streams().record(Which, On(Stream)))
CUCHECK_CUDART(cudaEventSynchronize, (cudaEvent_t Which), synchronize(streams().end(Which)))
CUCHECK_CUDART(cudaEventQuery, (cudaEvent_t Which), Status = query(streams().end(Which)))
CUCHECK_CUDART(cudaEventElapsedTime, (float *Out, cudaEvent_t From, cudaEvent_t To),
  Status = measure(deref(Out), From, To))

CUCHECK_STREAMED(cudaStreamBeginCapture, _ptsz, (cudaStream_t Stream, cudaStreamCaptureMode Mode),
  streams().beginCapture(On(Stream), Mode))
CUCHECK_STREAMED(cudaStreamEndCapture, _ptsz, (cudaStream_t Stream, cudaGraph_t *Out),
  deref(Out) = nullptr; *Out = streams().endCapture(On(Stream)))
CUCHECK_STREAMED(cudaStreamIsCapturing, _ptsz, (cudaStream_t Stream, cudaStreamCaptureStatus *Out),
  deref(Out) = streams().captureStatus(On(Stream)))
#if CUDART_VERSION >= 13000
CUCHECK_STREAMED(cudaStreamGetCaptureInfo, _ptsz, (cudaStream_t Stream, cudaStreamCaptureStatus *State, unsigned long long *Id, cudaGraph_t *Into,
                                                   const cudaGraphNode_t **Nodes, const cudaGraphEdgeData **Edges, size_t *Count),
  uint64_t Number = 0;
  deref(State) = streams().describeCapture(On(Stream), &Number, Into, Nodes, Count);
  if (Id) *Id = Number;
  if (Edges) *Edges = nullptr)
#endif
CUCHECK_QUERY(cudaThreadExchangeStreamCaptureMode, (cudaStreamCaptureMode *Mode),
  std::swap(deref(Mode), Streams::threadCaptureMode()))
CUCHECK_CUDART(cudaGraphCreate, (cudaGraph_t *Out, unsigned Flags),
  require(Out && !Flags); *Out = streams().Graphs.add(std::make_shared<Graph>()))
CUCHECK_CUDART(cudaGraphClone, (cudaGraph_t *Out, cudaGraph_t Original),
  deref(Out) = streams().Graphs.add(copyOf(Original)))
CUCHECK_CUDART(cudaGraphGetNodes, (cudaGraph_t Which, cudaGraphNode_t *Nodes, size_t *Count),
  streams().Graphs.get(Which)->listNodes(Nodes, deref(Count)))
CUCHECK_CUDART(cudaGraphDestroy, (cudaGraph_t Which), streams().Graphs.remove(Which))
CUCHECK_CUDART(cudaGraphInstantiate, (cudaGraphExec_t *Out, cudaGraph_t Which, unsigned long long),
  deref(Out) = streams().Executables.add(copyOf(Which)))
CUCHECK_CUDART(cudaGraphInstantiateWithFlags, (cudaGraphExec_t *Out, cudaGraph_t Which, unsigned long long),
  deref(Out) = streams().Executables.add(copyOf(Which)))
CUCHECK_CUDART(cudaGraphExecUpdate, (cudaGraphExec_t Old, cudaGraph_t New, cudaGraphExecUpdateResultInfo *Info),
  Status = update(*streams().Executables.get(Old), *streams().Graphs.get(New), deref(Info)))
CUCHECK_CUDART(cudaGraphExecDestroy, (cudaGraphExec_t Which), streams().Executables.remove(Which))
CUCHECK_STREAMED(cudaGraphUpload, _ptsz, (cudaGraphExec_t Which, cudaStream_t Stream),
  streams().Executables.get(Which); streams().submit(On(Stream), {}))
CUCHECK_STREAMED(cudaGraphLaunch, _ptsz, (cudaGraphExec_t Which, cudaStream_t Stream),
  streams().launch(Which, On(Stream)))
// clang-format on

#include "core/graph/Graphs.h"

#include "checks/bounds/CopyChecks.h"
#include "core/graph/Capture.h"
#include "core/graph/GraphMemory.h"
#include "core/graph/NodeBounds.h"
#include "core/launch/Launch.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "report/Sink.h"

namespace cucheck {

static NodeAccesses accessesOf(const ApiCall &C, const CopyRequest &Request) {
  NodeAccesses Accesses;
  for (const CopyEnd *End : {&Request.To, &Request.From})
    if (End->What == CopyEnd::Form::Pointer && !Request.isEmpty())
      Accesses.push_back({addressOf(End->Handle), End == &Request.To,
                          C.argument(End->Argument).Name, C.place()});
  return Accesses;
}

static void record(const NodeTarget &Target, NodeAccesses Accesses) {
  StateLock Lock;
  if (Target.Out)
    graphRecords().add(Target.Graph, *Target.Out, std::move(Accesses));
  else if (Target.Exec)
    graphRecords().change(Target.Exec, Target.Node, std::move(Accesses));
  else
    graphRecords().change(Target.Node, std::move(Accesses));
}

/// Never null, which would mean that the copy runs at once.
static cudaGraph_t graphOf(const NodeTarget &Target) {
  static char Unknown;
  return Target.Graph ? Target.Graph : reinterpret_cast<cudaGraph_t>(&Unknown);
}

cudaError_t setCopyNode(ApiCall &C, const NodeTarget &Target,
                        const CopyRequest &Request, RealCall Real) {
  C.begin();
  if (!checkCopy(C, Request, graphOf(Target)))
    return Refused;
  cudaError_t Result = Real();
  if (Result == cudaSuccess)
    record(Target, accessesOf(C, Request));
  return finishCopy(C, Request, Result);
}

template <typename Parameters>
static cudaError_t launchAsNode(ApiCall &C, const Parameters &P,
                                RealCall Real) {
  LaunchRequest Request{P.func,         P.gridDim,        P.blockDim,
                        P.kernelParams, P.sharedMemBytes, nullptr};
  Request.IsNode = true;
  return launch(C, Request, Real);
}

cudaError_t setKernelNode(ApiCall &C, const cudaKernelNodeParams *Parameters,
                          RealCall Real) {
  return Parameters ? launchAsNode(C, *Parameters, Real) : C.finish(Real());
}

static void recordChild(GraphRecords &Records, const NodeTarget &Target,
                        cudaGraph_t Child) {
  if (Target.Out)
    Records.include(Target.Graph, Child);
  else if (Target.Exec)
    Records.change(Target.Exec, nullptr, {});
  else
    Records.change(nullptr, {});
}

cudaError_t setChildNode(ApiCall &C, const NodeTarget &Target,
                         cudaGraph_t Child, RealCall Real) {
  return editGraphs(C, Real, [&](GraphRecords &Records) {
    recordChild(Records, Target, Child);
  });
}

cudaError_t setNode(ApiCall &C, const NodeTarget &Target,
                    const cudaGraphNodeParams *Parameters, RealCall Real) {
  switch (Parameters ? Parameters->type : cudaGraphNodeTypeEmpty) {
  case cudaGraphNodeTypeKernel:
    return launchAsNode(C, Parameters->kernel, Real);
  case cudaGraphNodeTypeMemcpy:
  case cudaGraphNodeTypeMemset:
    return setCopyNode(C, Target, requestOf(Parameters), Real);
  case cudaGraphNodeTypeGraph:
    return editGraphs(C, Real, [&](GraphRecords &Records) {
      recordChild(Records, Target, Parameters->graph.graph);
      // This form can move the child in, with its nodes' handles.
      Records.forget(Parameters->graph.graph);
    });
  case cudaGraphNodeTypeMemAlloc:
    return allocateInGraph(C, Target.Graph, &Parameters->alloc.dptr,
                           Parameters->alloc.bytesize, Real);
  case cudaGraphNodeTypeMemFree:
    return addFreeNode(C, Target.Graph, Parameters->free.dptr, Real);
  case cudaGraphNodeTypeConditional:
    // Its bodies are new graphs, at handles that may have been others'.
    return editGraphs(C, Real, [&](GraphRecords &Records) {
      const cudaConditionalNodeParams &Node = Parameters->conditional;
      for (unsigned I = 0; Node.phGraph_out && I < Node.size; ++I)
        Records.forget(Node.phGraph_out[I]);
    });
  default:
    return C.finish(Real());
  }
}

void noteCapturedCopy(const ApiCall &C, const CopyRequest &Request,
                      cudaStream_t Stream) {
  if (Capture Now = captureOf(Stream); Now.Graph)
    record(newNode(&Now.Latest, Now.Graph), accessesOf(C, Request));
}

// A capture that fails destroys its graph unseen, and the handle comes back.
cudaError_t beginCapture(ApiCall &C, cudaStream_t Stream, RealCall Real) {
  return editGraphs(C, Real, [&](GraphRecords &Records) {
    Records.forget(captureOf(C.resolve(Stream)).Graph);
  });
}

cudaError_t editGraphs(ApiCall &C, RealCall Real, GraphEdit Edit) {
  cudaError_t Result = Real();
  if (Result == cudaSuccess) {
    StateLock Lock;
    Edit(graphRecords());
  }
  return C.finish(Result);
}

cudaError_t destroyInGraphs(ApiCall &C, RealCall Real, GraphEdit Edit) {
  {
    StateLock Lock;
    Edit(graphRecords());
  }
  return C.finish(Real());
}

cudaError_t instantiateGraph(ApiCall &C, const cudaGraphExec_t *Exec,
                             cudaGraph_t Graph, RealCall Real) {
  return editGraphs(C, Real, [&](GraphRecords &Records) {
    Records.instantiate(*Exec, Graph);
    trackGraphMemory(Graph);
    giveNodesBounds(*Exec, Graph);
  });
}

cudaError_t updateGraph(ApiCall &C, cudaGraphExec_t Exec, cudaGraph_t Graph,
                        RealCall Real) {
  return editGraphs(C, Real, [&](GraphRecords &Records) {
    Records.update(Exec, Graph);
    trackGraphMemory(Graph);
  });
}

void forgetGraphs() {
  StateLock Lock;
  graphRecords().forgetAll();
}

/// Asks the driver only about what looks freed, since this is on every launch.
static AllocationRef findFreed(uintptr_t Address) {
  AllocationRef Found = registry().find(Address);
  if (!Found)
    Found = findHostObject(Address);
  if (Found && Found->isFreed())
    Found = findCopyObject(Address);
  return Found && Found->isFreed() ? Found : nullptr;
}

static bool checkReplay(const ApiCall &C, cudaGraphExec_t Exec) {
  StateLock Lock;
  AllocationRef Freed;
  const NodeAccess *Access =
      graphRecords().findAccess(Exec, [&](const NodeAccess &Each) {
        Freed = findFreed(Each.Address);
        return Freed != nullptr;
      });
  if (!Access)
    return true;
  Report R(Kind::UseAfterFree, C.place(),
           cat("the graph ", Access->IsWritten ? "writes " : "reads ",
               nameOf(*Freed, Access->Name), " after it was freed"));
  R.note(Access->At,
         cat("this ", Access->At.callee(), " put its address in the graph"));
  noteHistory(R, *Freed, Access->Name);
  emit(R.hint("a graph keeps addresses, not buffers; free them after its last "
              "launch, or update it"));
  return false;
}

cudaError_t replayGraph(ApiCall &C, cudaGraphExec_t Exec, cudaStream_t Stream,
                        RealCall Real) {
  C.begin();
  return checkReplay(C, Exec) ? launchGraph(C, Stream, Real) : Refused;
}

} // namespace cucheck

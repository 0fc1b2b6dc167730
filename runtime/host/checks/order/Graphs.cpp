#include "checks/order/Graphs.h"

#include "checks/order/Tracer.h"
#include "checks/order/Tracking.h"

#include <bitset>

namespace cucheck::order {

static constexpr size_t MaxNodes = 256;
/// So many launches of a graph are followed without fail.
static constexpr uint64_t FollowedReplays = 8;

namespace {

using NodeSet = std::bitset<MaxNodes>;

struct Graph {
  enum class Knowledge {
    Whole,
    /// It has copies and kernels, but which is not known.
    Blank,
    /// It may also record events, call the host or wait for anything.
    None,
  };
  struct Node {
    Work Does;
    cudaGraphNode_t Handle;
    /// The earlier nodes that it waits for, however indirectly.
    NodeSet After;
  };

  Knowledge Known = Knowledge::Whole;
  std::vector<Node> Nodes;
  bool UsesFlags = false;
  /// For an executable graph: how often it was launched, and where last.
  uint64_t Replays = 0;
  Position Latest;

  void limit(Knowledge To) {
    Known = std::max(Known, To);
    Nodes.clear();
  }
  void add(cudaGraphNode_t Handle, const std::vector<cudaGraphNode_t> &After,
           Work Does);
};

} // namespace

/// By the handle of a graph, or of an executable one. Needs the race lock.
template <typename Handle> static auto &graphsBy(Handle) {
  return singleton<std::unordered_map<Handle, Graph>>();
}

void Graph::add(cudaGraphNode_t Handle,
                const std::vector<cudaGraphNode_t> &After, Work Does) {
  UsesFlags |= Does.usesFlags();
  if (Does.waits())
    limit(Knowledge::None);
  if (Known != Knowledge::Whole || Nodes.size() == MaxNodes)
    return limit(Knowledge::Blank);
  NodeSet Earlier;
  for (cudaGraphNode_t Each : After) {
    auto Found = std::find_if(Nodes.begin(), Nodes.end(),
                              [&](const Node &N) { return N.Handle == Each; });
    // A node that is not known may wait for any that came before it.
    if (Found == Nodes.end())
      Earlier |= ~NodeSet() >> (MaxNodes - Nodes.size());
    else
      (Earlier |= Found->After).set(Found - Nodes.begin());
  }
  Nodes.push_back({std::move(Does), Handle, Earlier});
}

/// Null if nothing is known of the graph. Needs the race lock.
template <typename Handle> static Graph *findGraph(Handle Which) {
  auto Found = graphsBy(Which).find(Which);
  return Found == graphsBy(Which).end() ? nullptr : &Found->second;
}

std::optional<CapturePoint> CapturePoint::of(cudaStream_t Stream) {
  if (!isCapturing(Stream))
    return std::nullopt;
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t Id = 0;
  CUgraph Into = nullptr;
  const CUgraphNode *Nodes = nullptr;
  const CUgraphEdgeData *Edges = nullptr;
  size_t Count = 0;
  if (driver().cuStreamGetCaptureInfo_v3(Stream, &Status, &Id, &Into, &Nodes,
                                         &Edges, &Count) != CUDA_SUCCESS ||
      Status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return CapturePoint();
  return CapturePoint{Into, {Nodes, Nodes + Count}};
}

void CapturePoint::add(cudaStream_t Stream, Work Captured) const {
  std::optional<CapturePoint> Now = of(Stream);
  RaceLock Lock;
  if (order::Graph *Into = findGraph(Graph); Into && Now && Now->After != After)
    Into->add(Now->After.size() == 1 ? Now->After[0] : nullptr, After,
              std::move(Captured));
}

bool obscureCapture(cudaStream_t Stream) {
  std::optional<CapturePoint> Point = CapturePoint::of(Stream);
  if (!Point)
    return false;
  RaceLock Lock;
  graphsBy(Point->Graph).erase(Point->Graph);
  return true;
}

static void limitAll(Graph::Knowledge To) {
  auto Limit = [&](auto &Graphs) {
    for (auto &[Handle, Each] : Graphs) {
      Each.limit(To);
      Each.UsesFlags = true;
    }
  };
  Limit(graphsBy(cudaGraph_t()));
  Limit(graphsBy(cudaGraphExec_t()));
}

void obscureGraphs() { limitAll(Graph::Knowledge::None); }

void blankGraphs() { limitAll(Graph::Knowledge::Blank); }

/// Makes \p To a copy of \p From, or with null, an empty graph.
static void assign(cudaGraph_t To, cudaGraph_t From) {
  RaceLock Lock;
  if (const Graph *Original = findGraph(From); Original || !From)
    graphsBy(To)[To] = Original ? Graph(*Original) : Graph();
  else
    graphsBy(To).erase(To);
}

cudaError_t beginGraph(const cudaGraph_t *Out, cudaGraph_t Original,
                       cudaError_t Result) {
  if (isTracked() && Result == cudaSuccess)
    assign(*Out, Original);
  return Result;
}

cudaError_t beginCapture(const ApiCall &C, cudaStream_t Stream,
                         cudaError_t Result) {
  if (isTracked() && Result == cudaSuccess)
    if (auto Point = CapturePoint::of(C.resolve(Stream)); Point && Point->Graph)
      assign(Point->Graph, nullptr);
  return Result;
}

/// A pointer, since it may be used after the thread's destructors have run.
static thread_local Work *PreparedNode;

void prepareNode(Work Kernel) {
  delete std::exchange(PreparedNode, new Work(std::move(Kernel)));
}

cudaError_t addNode(const ApiCall &C, const cudaGraphNode_t *Out,
                    cudaGraph_t Graph, const cudaGraphNode_t *After,
                    size_t NumAfter, cudaError_t Result,
                    const std::optional<CopyRequest> &Copy) {
  if (!isTracked() || Result != cudaSuccess)
    return Result;
  if (Copy)
    prepareNode(describeCopy(C, *Copy));
  std::unique_ptr<Work> Does(std::exchange(PreparedNode, nullptr));
  RaceLock Lock;
  if (order::Graph *Into = findGraph(Graph); Into && Does)
    Into->add(*Out, {After, After + NumAfter}, std::move(*Does));
  return Result;
}

cudaError_t instantiate(const cudaGraphExec_t *Exec, cudaGraph_t Graph,
                        cudaError_t Result) {
  if (!isTracked() || Result != cudaSuccess)
    return Result;
  RaceLock Lock;
  const order::Graph *From = findGraph(Graph);
  order::Graph New = From ? *From : order::Graph();
  if (!From)
    New.limit(order::Graph::Knowledge::None);
  // An update leaves the executable graph its history.
  order::Graph &Old = graphsBy(*Exec)[*Exec];
  New.Replays = Old.Replays;
  New.Latest = Old.Latest;
  Old = std::move(New);
  return Result;
}

template <typename Handle>
static cudaError_t destroy(Handle Which, RealCall Real) {
  if (isTracked()) {
    RaceLock Lock;
    graphsBy(Which).erase(Which);
  }
  return Real();
}

cudaError_t destroyGraph(cudaGraph_t Graph, RealCall Real) {
  return destroy(Graph, Real);
}

cudaError_t destroyGraph(cudaGraphExec_t Exec, RealCall Real) {
  return destroy(Exec, Real);
}

namespace {

/// One launch of a graph whose nodes are known.
class Replay {
public:
  Replay(const Graph &G, const Place &At) : G(G) {
    for (const Graph::Node &N : G.Nodes) {
      Batch.push_back(std::make_shared<Work>(N.Does));
      Batch.back()->Replayed = At;
    }
    // Launches with one key cannot be told apart, and share a trace.
    Alike.resize(Batch.size());
    for (size_t I = 0; I < Batch.size(); ++I)
      for (size_t J = 0; J < Batch.size(); ++J)
        Alike[I][J] =
            I == J || (Batch[I]->Code == Batch[J]->Code && Batch[I]->Code &&
                       Batch[I]->Key == Batch[J]->Key);
  }

  bool hasBranches() const {
    for (size_t I = 0; I < G.Nodes.size(); ++I)
      if (G.Nodes[I].After.count() < I)
        return true;
    return false;
  }

  void trace(Races &All, Tracer &Kernels) {
    std::vector<WorkRef> Traced;
    for (size_t I = 0; I < Batch.size(); ++I) {
      Work &W = *Batch[I];
      if (size_t First = firstOf(Alike[I]); First < I) {
        W.Traced = Batch[First]->Traced;
        W.Touches = Batch[First]->Touches;
        continue;
      }
      Kernels.consider(All, W);
      if (W.Traced)
        Traced.push_back(Batch[I]);
    }
    Kernels.arm(All, Traced);
  }

  void submit(Races &All, const StreamRef &S) {
    if (!All.submit(Batch, S))
      return;
    std::vector<std::pair<size_t, size_t>> Pairs;
    for (size_t J = 0; J < Batch.size(); ++J)
      for (size_t I = 0; I < J; ++I)
        if (!G.Nodes[J].After[I])
          Pairs.emplace_back(I, J);
    for (auto [I, J] : Pairs)
      if (maySynchronize(*Batch[I], *Batch[J]))
        return;
    for (auto [I, J] : Pairs)
      if (canTellApart(I, J))
        All.compare(Batch[I], Batch[J]);
  }

  void excuse() const {
    for (const WorkRef &W : Batch)
      W->IsExcused = true;
  }

private:
  static size_t firstOf(const NodeSet &Set) {
    size_t Index = 0;
    while (!Set[Index])
      ++Index;
    return Index;
  }

  /// Whether a race between the traces of two unordered nodes is one between
  /// unordered nodes, whichever of those that share a trace made the accesses.
  bool canTellApart(size_t I, size_t J) const {
    if (Alike[I][J]) {
      const Work &W = *Batch[I];
      return Alike[I].count() == 2 &&
             W.Code->has(abi::order::TraceInfo::HasWholeKey) &&
             std::all_of(W.Touches.begin(), W.Touches.end(),
                         [](const Touch &T) { return T.How < Mode::Atomic; });
    }
    if (Alike[I].count() == 1 && Alike[J].count() == 1)
      return true;
    if (firstOf(Alike[I]) != I || firstOf(Alike[J]) != J)
      return false;
    for (size_t K = 0; K < Batch.size(); ++K)
      if ((Alike[I][K] && (G.Nodes[K].After & Alike[J]).any()) ||
          (Alike[J][K] && (G.Nodes[K].After & Alike[I]).any()))
        return false;
    return true;
  }

  const Graph &G;
  std::vector<WorkRef> Batch;
  std::vector<NodeSet> Alike;
};

} // namespace

/// For a launch whose accesses are not followed. \p G may be null.
static void submitUnseen(Races &All, const Graph *G, const StreamRef &S,
                         const Place &At) {
  if (!S || !G || G->Known == Graph::Knowledge::None) {
    if (S)
      All.Order.enqueue(*S, /*IsGate=*/true);
    return All.assumeAll();
  }
  auto Whole = std::make_shared<Work>();
  Whole->At = At;
  Whole->Touches =
      G->UsesFlags ? unknownTouches() : std::vector<Touch>{{Mode::Write}};
  All.submit({Whole}, S);
}

cudaError_t launchGraph(const ApiCall &C, cudaGraphExec_t Exec,
                        cudaStream_t Stream, RealCall Real) {
  if (!isTracked() || obscureCapture(Stream = C.resolve(Stream)))
    return Real();
  Place At = C.place();
  std::optional<Tracer> Kernels;
  std::optional<Replay> Nodes;
  {
    RaceLock All;
    StreamRef S = All->Order.find(Stream);
    Graph *G = findGraph(Exec);
    // An executable graph waits for its own previous launch, in any stream.
    bool IsInOrder = !S || !G || All->Order.host().covers(G->Latest.Order) ||
                     All->Order.endOf(*S).Order.covers(G->Latest.Order);
    if (!IsInOrder)
      S->End.join(G->Latest);
    if (!S || !G || G->Known != Graph::Knowledge::Whole || !IsInOrder ||
        !isSampled(G->Replays++, FollowedReplays)) {
      submitUnseen(*All, G, S, At);
    } else {
      Nodes.emplace(*G, At);
      Kernels.emplace(Stream, S, Nodes->hasBranches());
      Nodes->trace(*All, *Kernels);
      Nodes->submit(*All, S);
    }
    if (S && G)
      G->Latest = S->End;
  }
  if (!Kernels)
    return Real();
  Kernels->begin();
  cudaError_t Result = Real();
  Kernels->end();
  if (Result != cudaSuccess) {
    RaceLock Lock;
    Nodes->excuse();
  }
  return Result;
}

} // namespace cucheck::order

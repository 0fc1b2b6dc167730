// Puts the nodes of a graph into the order of the stream that it is launched
// in, and compares those that its edges leave unordered.

#include "checks/order/Order.h"
#include "checks/order/Tracer.h"
#include "core/graph/KernelNodes.h"

#include <algorithm>
#include <bitset>

namespace cucheck::order {

/// The nodes of a larger graph are not followed.
static constexpr size_t MaxNodes = 256;
/// So many launches of a graph are all checked. Later ones are sampled.
static constexpr uint64_t FollowedLaunches = 8;

namespace {

using NodeSet = std::bitset<MaxNodes>;

/// One launch of a graph whose nodes are known.
class GraphLaunch {
public:
  /// Fills \p Batch with a copy of what each node does.
  GraphLaunch(const Graph &G, const Place &At, std::vector<OperationRef> &Batch)
      : Batch(Batch) {
    for (const Graph::Node &N : G.Nodes) {
      NodeSet Earlier;
      for (size_t Each : N.After)
        if (Each == Graph::UnknownNode)
          Earlier |= ~NodeSet() >> (MaxNodes - After.size());
        else
          (Earlier |= After[Each]).set(Each);
      After.push_back(Earlier);
      Batch.push_back(std::make_shared<Operation>(
          *std::any_cast<std::shared_ptr<const Operation>>(N.Description)));
      Batch.back()->GraphLaunched = At;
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
    for (size_t I = 0; I < After.size(); ++I)
      if (After[I].count() < I)
        return true;
    return false;
  }

  void trace(Races &All, Tracer &Kernels) {
    std::vector<OperationRef> Traced;
    for (size_t I = 0; I < Batch.size(); ++I) {
      Operation &W = *Batch[I];
      if (size_t First = firstOf(Alike[I]); First < I) {
        W.Traced = Batch[First]->Traced;
        W.Accesses = Batch[First]->Accesses;
        continue;
      }
      Kernels.maybeTrace(All, W);
      if (W.Traced)
        Traced.push_back(Batch[I]);
    }
    Kernels.traceByKey(All, Traced);
  }

  void submit(Races &All, const StreamRef &S) {
    if (!All.submit(Batch, S))
      return;
    std::vector<std::pair<size_t, size_t>> Pairs;
    for (size_t J = 0; J < Batch.size(); ++J)
      for (size_t I = 0; I < J; ++I)
        if (!After[J][I])
          Pairs.emplace_back(I, J);
    for (auto [I, J] : Pairs)
      if (maySynchronize(*Batch[I], *Batch[J]))
        return;
    for (auto [I, J] : Pairs)
      if (canTellApart(I, J))
        All.compare(Batch[I], Batch[J]);
  }

private:
  static size_t firstOf(const NodeSet &Set) {
    size_t Index = 0;
    while (!Set[Index])
      ++Index;
    return Index;
  }

  /// Nodes with the same key share a trace, so a byte in it may have been
  /// accessed by any of them. Returns whether a byte in the traces of both the
  /// unordered nodes \p I and \p J is a race all the same.
  bool canTellApart(size_t I, size_t J) const {
    if (Alike[I][J]) {
      const Operation &W = *Batch[I];
      return Alike[I].count() == 2 &&
             W.Code->has(abi::order::TraceInfo::HasWholeKey) &&
             std::ranges::all_of(W.Accesses, [](const Access &T) {
               return T.How < Mode::Atomic;
             });
    }
    if (Alike[I].count() == 1 && Alike[J].count() == 1)
      return true;
    if (firstOf(Alike[I]) != I || firstOf(Alike[J]) != J)
      return false;
    for (size_t K = 0; K < Batch.size(); ++K)
      if ((Alike[I][K] && (After[K] & Alike[J]).any()) ||
          (Alike[J][K] && (After[K] & Alike[I]).any()))
        return false;
    return true;
  }

  std::vector<OperationRef> &Batch;
  /// For each node, those that it waits for, however indirectly.
  std::vector<NodeSet> After;
  std::vector<NodeSet> Alike;
};

} // namespace

/// For a launch whose accesses are not followed. \p G may be null.
static void submitUnseen(Races &All, const Graph *G, const StreamRef &S,
                         const Place &At) {
  if (!S || !G || G->coverage() == Coverage::Nothing) {
    if (S)
      All.Order.enqueue(*S, /*MayBlock=*/true);
    return All.assumeAll();
  }
  auto Whole = std::make_shared<Operation>();
  Whole->At = At;
  Whole->Accesses =
      G->UsesFlags ? unknownAccesses() : std::vector<Access>{{Mode::Write}};
  All.submit({Whole}, S);
}

void OrderCheck::before(const ApiCall &C, const op::LaunchGraph &Op) {
  if (abandonCapture(Op.Stream))
    return;
  Place At = C.place();
  const Graph *G = Op.Launched.get();
  {
    RaceLock All;
    StreamRef S = All->Order.find(Op.Stream);
    auto &[Launches, Latest] = All->Execs[Op.Exec];
    // An executable graph waits for its own previous launch, in any stream.
    bool IsInOrder = !S || All->Order.host().covers(Latest.Order) ||
                     All->Order.endOf(*S).Order.covers(Latest.Order);
    if (!IsInOrder)
      S->End.join(Latest);
    if (!S || !G || G->coverage() != Coverage::Everything ||
        G->Nodes.size() > MaxNodes || !IsInOrder ||
        !isSampled(Launches++, FollowedLaunches)) {
      submitUnseen(*All, G, S, At);
    } else {
      Submitted = std::make_shared<Submission>();
      GraphLaunch Nodes(*G, At, Submitted->Batch);
      Nodes.trace(
          *All, Submitted->Tracing.emplace(Op.Stream, S, Nodes.hasBranches()));
      Nodes.submit(*All, S);
    }
    if (S)
      Latest = S->End;
  }
  if (!Submitted)
    return;
  if (StateLock Lock; Submitted->Tracing->hasTraces())
    kernelNodes().suspend(Op.Exec);
  Submitted->Tracing->begin();
}

void OrderCheck::after(const ApiCall &C, const op::LaunchGraph &) {
  if (!Submitted)
    return;
  Submitted->Tracing->end();
  if (!C.succeeded()) {
    RaceLock Lock;
    Submitted->discard();
  }
}

void OrderCheck::before(const ApiCall &, const op::DestroyExec &Op) {
  RaceLock()->Execs.erase(Op.Exec);
}

} // namespace cucheck::order

#include "core/graph/GraphRecords.h"

namespace cucheck {

static void append(NodeAccesses &To, const NodeAccesses &More) {
  To.insert(To.end(), More.begin(), More.end());
}

NodeAccesses GraphRecords::Nodes::all() const {
  NodeAccesses All = Unnamed;
  for (const auto &[Node, Accesses] : Named)
    append(All, Accesses);
  return All;
}

NodeAccesses GraphRecords::accessesOf(cudaGraph_t Graph) const {
  auto Found = Graphs.find(Graph);
  return Found == Graphs.end() ? NodeAccesses() : Found->second.all();
}

void GraphRecords::forget(cudaGraph_t Graph) {
  auto Found = Graphs.find(Graph);
  if (Found == Graphs.end())
    return;
  for (const auto &[Node, Accesses] : Found->second.Named)
    if (graphOf(Node) == Graph)
      Owners.erase(Node);
  Graphs.erase(Found);
}

void GraphRecords::add(cudaGraph_t Graph, cudaGraphNode_t Node,
                       NodeAccesses Accesses) {
  if (!Node)
    return append(Graphs[Graph].Unnamed, Accesses);
  Graphs[Graph].Named[Node] = std::move(Accesses);
  Owners[Node] = Graph;
}

void GraphRecords::include(cudaGraph_t Graph, cudaGraph_t From) {
  add(Graph, nullptr, accessesOf(From));
}

void GraphRecords::change(cudaGraphNode_t Node, NodeAccesses Accesses) {
  if (cudaGraph_t Owner = graphOf(Node))
    return add(Owner, Node, std::move(Accesses));
  for (auto &[Graph, Record] : Graphs)
    Record.Unnamed.clear();
}

void GraphRecords::remove(cudaGraphNode_t Node) {
  change(Node, {});
  if (cudaGraph_t Owner = graphOf(Node))
    Graphs[Owner].Named.erase(Node);
  Owners.erase(Node);
}

cudaGraph_t GraphRecords::graphOf(cudaGraphNode_t Node) const {
  auto Found = Owners.find(Node);
  return Found == Owners.end() ? nullptr : Found->second;
}

void GraphRecords::instantiate(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  Nodes &Record = Execs[Exec] = {};
  if (auto Found = Graphs.find(Graph); Found != Graphs.end())
    Record = static_cast<const Nodes &>(Found->second);
}

// The executable graph goes on being addressed by its first graph's nodes.
void GraphRecords::update(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  ExecRecord &Record = Execs[Exec];
  Record.Named.clear();
  Record.Unnamed = accessesOf(Graph);
}

void GraphRecords::change(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                          NodeAccesses Accesses) {
  ExecRecord &Record = Execs[Exec];
  if (!Node || Record.Named.insert_or_assign(Node, std::move(Accesses)).second)
    Record.Unnamed.clear();
}

void GraphRecords::enable(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                          bool IsEnabled) {
  if (IsEnabled)
    Execs[Exec].Disabled.erase(Node);
  else
    Execs[Exec].Disabled.insert(Node);
}

const NodeAccess *
GraphRecords::findAccess(cudaGraphExec_t Exec,
                         FunctionRef<bool(const NodeAccess &)> Matches) const {
  auto Found = Execs.find(Exec);
  if (Found == Execs.end())
    return nullptr;
  auto Search = [&](const NodeAccesses &Accesses) {
    auto Hit = std::find_if(Accesses.begin(), Accesses.end(), Matches);
    return Hit == Accesses.end() ? nullptr : &*Hit;
  };
  const ExecRecord &Record = Found->second;
  for (const auto &[Node, Accesses] : Record.Named)
    if (const NodeAccess *Hit =
            Record.Disabled.count(Node) ? nullptr : Search(Accesses))
      return Hit;
  return Record.Disabled.empty() ? Search(Record.Unnamed) : nullptr;
}

AllocationRef GraphRecords::findAllocation(cudaGraph_t Graph,
                                           uintptr_t Address) const {
  auto Found = Graphs.find(Graph);
  return Found == Graphs.end() ? nullptr : Found->second.Own.find(Address);
}

} // namespace cucheck

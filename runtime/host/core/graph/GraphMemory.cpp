#include "core/graph/GraphMemory.h"

#include "core/Lifecycle.h"
#include "core/Operation.h"
#include "core/memory/Untracked.h"

namespace cucheck {

/// The bytes from \p Lo to \p Hi, under the name of \p Like.
static AllocationRef extentLike(uintptr_t Lo, uintptr_t Hi,
                                const Allocation &Like) {
  auto New = makeAllocation(Like.Kind, Lo, Hi - Lo);
  New->IsPooled = New->IsInGraph = New->IsShared = true;
  New->Name = Like.Name;
  New->Element = Like.Element;
  New->Allocated = Like.Allocated;
  New->Freed = Like.Freed;
  return New;
}

static void trackExtent(uintptr_t Lo, uintptr_t Hi, const Allocation &Like) {
  constexpr size_t Alignment = abi::TableRecord::TailAlignment;
  AllocationRef New = extentLike(Lo, Hi, Like);
  New->OwnsTail = Lo % Alignment == 0 && Hi % Alignment != 0;
  if (Context *Current = registry().currentContext())
    New->ContextId = Current->Id;
  registry().track(New);
}

AllocationRef describeInGraph(cudaGraph_t Graph, const AllocationNode &Node) {
  for (const AllocationRef &Each : graphs()[Graph].History)
    if (Each->Base == Node.Base && Each->Size == Node.Size)
      return extentLike(Each->Base, Each->end(), *Each);
  Allocation Nameless;
  Nameless.Kind = Node.Kind;
  return extentLike(Node.Base, Node.Base + Node.Size, Nameless);
}

/// Enters \p New in the registry. An older record that overlaps it may be of
/// this graph or of a destroyed one; until trackGraphMemory tells which, the
/// new record covers both.
static void widenExtent(const Allocation &New) {
  uintptr_t Lo = New.Base, Hi = New.end();
  const Allocation *Largest = &New;
  std::vector<AllocationRef> Older = registry().overlapping(New);
  for (const AllocationRef &Each : Older)
    if (Each->IsInGraph) {
      Lo = std::min(Lo, Each->Base);
      Hi = std::max(Hi, Each->end());
      Largest = Each->Size > Largest->Size ? Each.get() : Largest;
    }
  trackExtent(Lo, Hi, *Largest);
}

void trackGraphMemory(cudaGraph_t Graph) {
  std::vector<AllocationNode> Nodes = listAllocationNodes(Graph);
  bool IsOpenToOthers = !Nodes.empty() && recordsEvents(Graph);
  for (auto It = Nodes.begin(); It != Nodes.end();) {
    const AllocationNode *Largest = &*It;
    uintptr_t Lo = It->Base, Hi = Lo + It->Size;
    for (++It; It != Nodes.end() && It->Base < Hi; ++It) {
      Hi = std::max(Hi, It->Base + It->Size);
      Largest = It->Size > Largest->Size ? &*It : Largest;
    }
    AllocationRef Like = describeInGraph(Graph, *Largest);
    // A kernel outside the graph may then use it before the graph frees it.
    if (IsOpenToOthers)
      Like->Freed = {};
    if (AllocationRef Old = registry().find(Lo);
        Old && Old->IsInGraph && Old->Base == Lo && Old->end() == Hi) {
      Old->Name = Like->Name;
      Old->Element = Like->Element;
      Old->Allocated = Like->Allocated;
      Old->Freed = Like->Freed;
    } else if (Hi > Lo) {
      trackExtent(Lo, Hi, *Like);
    }
  }
}

static AllocationRef findAllocation(cudaGraph_t Graph, uintptr_t Address) {
  const Graphs::Editable *Found = graphs().find(Graph);
  return Found ? Found->Allocations.find(Address) : nullptr;
}

void resolveGraphMemory(LaunchArgument &A, bool IsCaptured, cudaGraph_t Into) {
  uintptr_t Root = A.Bounds.Origin & abi::PayloadMask;
  if (IsCaptured) {
    // The record may lack what unchecked code has allocated there since.
    if (AllocationRef Own = findAllocation(Into, Root); !Own || Own->isFreed())
      trackGraphMemory(Into);
    return;
  }
  // The driver knows what a launch has left allocated.
  AllocationRef Live = askDriver(Root);
  bool IsStart = abi::kindOf(A.Bounds.Origin) == abi::OriginKind::Exact;
  if (IsStart && Live && Live->Base == Root) {
    A.Bounds.Length = Live->Size;
  } else if (IsStart && !Live && A.Object->Freed) {
    A.Bounds.Length = 0;
  }
}

AllocationRef findOwnAllocation(cudaGraph_t Graph, uintptr_t Address) {
  AllocationRef Own = findAllocation(Graph, Address);
  if (!Own || !Own->isFreed())
    return Own;
  // Unchecked code may have been given the address since.
  for (const AllocationNode &Each : listAllocationNodes(Graph))
    if (!Each.IsFreed && holds(Each.Base, Each.Size, Address, 1)) {
      graphs()[Graph].Allocations.erase(*Own);
      trackGraphMemory(Graph);
      return nullptr;
    }
  return Own;
}

void allocateInGraph(ApiCall &C, cudaGraph_t Graph, void *const *Out,
                     size_t Size, unsigned NamedBy) {
  if (!C.run() || !Out || !*Out || !Size)
    return;
  auto New = makeAllocation(Memory::Device, addressOf(*Out), Size);
  if (std::optional<AllocationNode> Node = findAllocationNode(Graph, New->Base))
    New->Kind = Node->Kind;
  New->IsPooled = true;
  New->Allocated = C.place();
  New->Name = C.argument(NamedBy).Name;
  New->Element = pointeeOf(C.argument(NamedBy));
  catchHostFaults();
  StateLock Lock;
  widenExtent(*New);
  if (Graph) {
    graphs()[Graph].Allocations.insert(New);
    graphs()[Graph].History.push_back(New);
  }
}

void op::perform(ApiCall &C, AddAllocationNode &Op) {
  allocateInGraph(C, Op.Into, Op.Out, Op.Size, NoArgument);
  StateLock Lock;
  graphs()[Op.Into].limit(Coverage::Nothing);
}

// Nodes can be added in any order, so one that comes later may run earlier.
void op::prepare(ApiCall &C, AddFreeNode &Op) {
  StateLock Lock;
  graphs()[Op.Into].limit(Coverage::Nothing);
  if (AllocationRef Own = findAllocation(Op.Into, addressOf(Op.Pointer))) {
    Own->Freed = C.place();
    graphs()[Op.Into].Allocations.erase(*Own);
  }
}

} // namespace cucheck

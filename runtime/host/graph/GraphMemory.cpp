#include "graph/GraphMemory.h"

#include "api/Release.h"
#include "graph/GraphRecords.h"
#include "memory/Registry.h"
#include "report/Sink.h"

#include <cstring>

namespace cucheck {

cudaError_t allocateInGraph(ApiCall &C, cudaGraph_t Graph, void *const *Out,
                            size_t Size, RealCall Real) {
  cudaError_t Result = Real();
  if (Result != cudaSuccess || !Out || !*Out || !Size)
    return C.finish(Result);
  auto New = std::make_shared<Allocation>();
  New->Base = addressOf(*Out);
  New->Size = Size;
  New->IsPooled = true;
  New->Allocated = C.place();
  // The first argument of an allocation node's call is the node.
  if (!std::strstr(C.callee(), "Graph")) {
    New->Name = C.argument(0).Name;
    New->Element = pointeeOf(C.argument(0));
  }
  {
    StateLock Lock;
    // Until a launch, nothing is mapped there to refute an older record.
    registry().forgetRange(New->Base, Size);
    if (Graph)
      graphRecords().allocationsOf(Graph).insert(New);
  }
  return C.finish(Result);
}

bool releaseInCapture(const ApiCall &C, cudaGraph_t Graph,
                      const void *Pointer) {
  StateLock Lock;
  AllocationRef Own = graphRecords().findAllocation(Graph, addressOf(Pointer));
  if (!Own)
    return true;
  if (auto Misuse =
          findReleaseMisuse(C, Deallocator::Free, addressOf(Pointer), *Own)) {
    emit(*Misuse);
    return false;
  }
  Own->State = Life::Released;
  Own->Freed = C.place();
  return true;
}

// Nodes can be added in any order, so one that comes later may run earlier.
cudaError_t addFreeNode(ApiCall &C, cudaGraph_t Graph, const void *Pointer,
                        RealCall Real) {
  {
    StateLock Lock;
    if (AllocationRef Own =
            graphRecords().findAllocation(Graph, addressOf(Pointer)))
      graphRecords().allocationsOf(Graph).erase(*Own);
  }
  return C.finish(Real());
}

} // namespace cucheck

#include "core/copy/CopySide.h"

#include "core/Modules.h"
#include "core/framework/Buffers.h"
#include "core/graph/GraphMemory.h"
#include "core/memory/BiasedPointers.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "core/pool/Pools.h"

namespace cucheck {

AllocationRef findCopyObject(uintptr_t Address) {
  AllocationRef Found = registry().findConfirmed(Address);
  // Registering a part of a buffer does not make the buffer smaller.
  if (Found && Found->Kind != Memory::Registered)
    return Found;
  if (AllocationRef Host = findHostObject(Address))
    return Host;
  return Found ? Found : askDriver(Address);
}

/// The framework's buffer that a copy at \p Address is held to, or null.
static AllocationRef findCopyBuffer(const ApiCall &C, uintptr_t Address) {
  if (!Buffers::exist())
    return nullptr;
  BufferRef Found = buffers().find(Address);
  // A copy that starts in a live buffer is taken to be meant for that one.
  if (BufferRef Meant = buffers().find(C.rootOf(Address));
      Meant && !Meant->isFreed() &&
      (Found ? Found->isFreed() : Address == Meant->end()))
    Found = Meant;
  return Found ? buffers().reachOf(Found, /*CaptureId=*/0) : nullptr;
}

static AllocationRef findPointee(const ApiCall &C, uintptr_t Address,
                                 cudaGraph_t Graph) {
  StateLock Lock;
  if (AllocationRef Own = findCopyBuffer(C, Address))
    return Own;
  auto Find = [&](uintptr_t At) {
    AllocationRef Own = findOwnAllocation(Graph, At);
    AllocationRef Found = Own ? Own : findCopyObject(At);
    // The driver may be describing another of the graph's allocations at this
    // address, so its size is not used.
    if (Graph && Found && Found->Foreign && !Found->IsReservation)
      Found->Open = true;
    return Found;
  };
  AllocationRef Object = Find(Address);
  uintptr_t Root = C.rootOf(Address);
  if (Root == Address ||
      (Object &&
       (Root == Object->Base || (Root == Object->end() && !Object->isFreed()))))
    return Object;
  // The pointer was computed from another object than the one that it points
  // into. That object is meant only if Root is clearly its pointer: variables
  // lie end to end, so the start of one may be the end of another, and a root
  // that is no object's start may itself be out of bounds.
  AllocationRef Meant = Find(Root);
  if (!Meant || Meant->Open ||
      (Object && !Object->isFreed() &&
       (Meant->Foreign || mayBeBiasedFrom(Root, Object->Base))))
    return Object;
  if (Meant->Variable)
    return !Object && Address == Meant->end() ? Meant : Object;
  return Meant->Base == Root || !Object ? Meant : Object;
}

AllocationRef findSymbol(const ApiCall &C, const void *Symbol, bool OnDevice) {
  RelaxedCapture Relaxed;
  LastErrorGuard Guard(C);
  void *Address = nullptr;
  size_t Size = 0;
  if ((OnDevice && C.cudaGetSymbolAddress(&Address, Symbol) != cudaSuccess) ||
      C.cudaGetSymbolSize(&Size, Symbol) != cudaSuccess) {
    Guard.restore();
    return nullptr;
  }
  // A __managed__ variable is its own symbol.
  auto Found = makeAllocation(OnDevice && Address == Symbol ? Memory::Managed
                                                            : Memory::Symbol,
                              addressOf(OnDevice ? Address : Symbol), Size);
  if (auto OnHost = findGlobal(addressOf(Symbol))) {
    Found->Variable = OnHost->Variable;
    Found->Name = OnHost->Variable->Name;
  }
  return Found;
}

/// The slice of \p Whole that the copy is held to, or else \p Whole.
static AllocationRef narrowToSlice(const ApiCall &C, AllocationRef Whole,
                                   uintptr_t Pointer, uintptr_t Start,
                                   size_t Span) {
  StateLock Lock;
  if (!Whole->Slices)
    return Whole;
  SliceMatch Found =
      findSlice(*Whole, C.rootOf(Pointer), C.sliceEvidenceOf(Pointer));
  if (!Found)
    return Whole;
  // The pointer only happens to equal a slice's start if it is the end of the
  // slice before, or a cursor of the pool. A copy that fits either reading is
  // let go.
  if (Found.DoubtedIn && holds(Whole->Base, Whole->Size, Start, Span) &&
      (Start < Found.Object->Base
           ? holds(Found.Lo, Found.Length, Start, Span)
           : Found.DoubtedIn->isRun(Start, Start + Span)))
    return Whole;
  return Found.Object;
}

CopySide::CopySide(const ApiCall &C, const CopyEnd &End, const CopyShape &Shape,
                   bool IsWritten, cudaGraph_t Graph)
    : Form(End.What), IsWritten(IsWritten), Source(C.argument(End.Argument)) {
  if (Form != CopyEnd::Form::Pointer && Form != CopyEnd::Form::Symbol)
    return;
  Bytes = regionOf(End, Shape);
  if (Bytes.hasShortPitch() || Bytes.hasShortSlices())
    return;
  Object = Form == CopyEnd::Form::Symbol
               ? findSymbol(C, End.Handle, /*OnDevice=*/false)
               : findPointee(C, Bytes.Address, Graph);
  Bytes.Address += Bytes.offsetOf(End.Start.x, End.Start.y, End.Start.z);
  Span = Bytes.span();
  // A graph runs when the pool may have been cut up differently.
  if (Object && !Graph)
    Object =
        narrowToSlice(C, Object, addressOf(End.Handle), Bytes.Address, Span);
}

const char *CopySide::sourceName() const {
  return Bytes.Address == Object->Base || !*Object->Name ? Source.Name : "";
}

std::string CopySide::name() const {
  if (Object)
    return nameOf(*Object, sourceName());
  return *Source.Name ? inQuotes(Source.Name) : hex(Bytes.Address);
}

ElementType CopySide::element() const {
  // For a symbol that is a pointer, the site gives the type that it points to,
  // which is not that of its bytes.
  if (Form == CopyEnd::Form::Symbol && Object && Object->Size == sizeof(void *))
    return {};
  return Source.TypeSize || !Object ? pointeeOf(Source) : Object->Element;
}

} // namespace cucheck

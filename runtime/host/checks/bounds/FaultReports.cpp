#include "checks/bounds/FaultReports.h"

#include "core/fault/FaultScene.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"
#include "core/memory/Untracked.h"
#include "core/pool/SliceSet.h"
#include "report/Picture.h"

namespace cucheck {

static int64_t floorDivide(int64_t Value, int64_t By) {
  return Value / By - (Value % By < 0);
}

static std::string relation(const FaultScene &S) {
  uint64_t Length = S.F.Asked.Object.Length;
  auto Offset = static_cast<uint64_t>(S.offset());
  if (S.offset() < 0)
    return -Offset <= S.F.Asked.Size
               ? " just before the start of "
               : cat(", ", bytes(-Offset), " before the start of ");
  if (Offset < Length)
    return cat(" runs ", bytes(S.F.Asked.Size - (Length - Offset)),
               " past the end of ");
  return Offset == Length
             ? " just past the end of "
             : cat(", ", bytes(Offset - Length), " past the end of ");
}

static void suggestFix(Report &R, const FaultScene &S, int64_t Index,
                       uint64_t Count) {
  bool IsShared = R.What == Kind::SharedOutOfBounds;
  uint64_t Threads = IsShared ? S.blockThreads() : S.gridThreads();
  uint64_t Length = S.F.Asked.Object.Length;
  bool IsDynamic = IsShared && S.F.variableSpace() == abi::Space::DynamicShared;
  bool FitsThread = R.What != Kind::LocalOutOfBounds && !S.Text.Allocated &&
                    Index >= 0 && static_cast<uint64_t>(Index) < Threads &&
                    Threads > Count;
  if (IsDynamic)
    R.hint("the third value in <<<blocks, threads, bytes>>> sets the size of "
           "dynamic shared memory, in bytes");
  else if (Index < 0 && Count > INT32_MAX)
    R.hint("the index may have overflowed an `int`; compute it in `size_t`");
  else if (FitsThread && !S.Text.Variable && S.Element.Size > 1 &&
           Threads >= Length && Threads - Length < S.blockThreads())
    R.hint(cat("the allocation has as many bytes as there are threads; is "
               "`* sizeof(",
               S.Element.Name, ")` missing from its size?"));
  else if (FitsThread)
    R.hint("there are more threads than elements; does the kernel need "
           "`if (i < count)`?");
  else if (Index == -1)
    R.hint(
        "element 0 has no element before it; does it need a case of its own?");
  else if (static_cast<uint64_t>(Index) == Count && Count)
    R.hint(cat("the last element is ", Count - 1,
               "; is there a `<=` where `<` is meant, or a `+ 1` too many?"));
}

/// The other object that the access falls in, or null.
static AllocationRef findNeighbour(const FaultScene &S) {
  uintptr_t Address = S.F.Asked.Address;
  AllocationRef Hit = registry().find(Address);
  if (Hit && Hit->Slices && S.Object && S.Object->IsSlice)
    Hit = Hit->Slices->innermost(Address);
  return Hit && Hit->Base != S.F.Asked.Object.Lo && Address < Hit->end()
             ? Hit
             : nullptr;
}

static Report explainOverrun(const FaultScene &S) {
  Report R = S.begin(S.kind(), cat(S.access(), relation(S), S.subject()));

  uint64_t Length = S.F.Asked.Object.Length;
  bool IsTyped = S.Element.Size && *S.Element.Name;
  int64_t Unit = IsTyped ? S.Element.Size : 1;
  uint64_t Count = Length / Unit;
  int64_t Index = floorDivide(
      S.offset() < 0 ? S.offset() : std::max<int64_t>(S.offset(), Length),
      Unit);
  std::string Holds = IsTyped && Unit > 1 ? cat(countOf(Count, S.Element.Name),
                                                " (", bytes(Length), ")")
                                          : bytes(Length);
  bool IsInterior = S.Argument && S.Argument->Value != S.F.Asked.Object.Lo;
  R.detail(cat(!IsInterior                     ? S.subject()
               : S.Object && S.Object->IsSlice ? "its slice"
                                               : "its allocation",
               " holds ", Holds, "; this is ", IsTyped ? "element " : "byte ",
               Index));
  if (IsInterior)
    R.detail(cat(S.subject(), " points at byte ",
                 static_cast<int64_t>(S.Argument->Value - S.F.Asked.Object.Lo),
                 " of it"));
  if (Count)
    R.detail(picture(Count, Index < 0 ? Overrun::Before : Overrun::After));
  S.addNotes(R);
  if (AllocationRef Hit = S.Text.Variable ? nullptr : findNeighbour(S))
    R.note(Hit->Allocated,
           cat("the access would land in ", nameOf(*Hit), ", allocated here"));
  suggestFix(R, S, Index, Count);
  return R;
}

static Report explainMisalignment(const FaultScene &S) {
  uint64_t Alignment = uint64_t{1} << (S.F.accessFlags() & abi::AlignmentMask);
  Report R = S.begin(
      Kind::Misaligned,
      cat(S.F.accessFlags() & abi::Writes ? "write" : "read", " of ",
          S.subject(), " at an address that is not a multiple of ", Alignment));
  R.detail(cat("the address is ", bytes(S.F.Asked.Address % Alignment),
               " past a multiple of ", Alignment));
  if (S.Object || S.Text.Variable)
    R.detail(cat("this is byte ", S.offset(), " of the object"));
  S.addNotes(R);
  return R.hint(cat("a pointer cast to a type of ", Alignment,
                    " bytes must be aligned to it; pad the rows or fields "
                    "before it, or access the elements one at a time"));
}

static Report explainHostPointer(const FaultScene &S) {
  std::string Through = S.Argument ? S.subject() : "a pointer";
  Report R =
      S.begin(Kind::HostPointerOnDevice, cat(S.access(), " through ", Through,
                                             ", which points to host memory"));
  R.detail(cat("it points to ",
               S.Object ? kindName(S.Object->Kind) : "host memory",
               ", which this GPU cannot reach"));
  S.addNotes(R);
  return R.hint(
      S.Argument ? "give the kernel a pointer from cudaMalloc, and cudaMemcpy "
                   "the data to it first"
                 : "copying a struct or a table copies its pointers, not what "
                   "they point to; each needs a cudaMalloc of its own");
}

static Report explainNull(const FaultScene &S) {
  Report R =
      S.begin(Kind::NullDereference,
              cat(S.access(), " through ",
                  S.Argument && *S.Name ? cat(S.subject(), ", which is null")
                                        : "a null pointer"));
  if (S.F.Asked.Address)
    R.detail(cat("the address is ", hex(S.F.Asked.Address)));
  S.addNotes(R);
  return R.hint("was the pointer allocated, and did that allocation succeed?");
}

static Report explainWildPointer(const FaultScene &S) {
  Report R = S.begin(Kind::OutOfBounds, cat(S.access(), " through ",
                                            *S.Name ? S.subject() : "a pointer",
                                            ", which points to no allocation"));
  R.detail(cat("the address is ", hex(S.F.Asked.Address)));
  S.addNotes(R);
  return R.hint("was the pointer ever set?");
}

/// For a biased pointer whose owner the host does not know.
static Report explainOtherObject(const FaultScene &S) {
  Report R = S.begin(Kind::OutOfBounds,
                     cat(S.access(), " lands in ", S.subject(),
                         ", but its pointer comes from another object"));
  R.detail(cat("the address is ", hex(S.F.Asked.Address)));
  S.addNotes(R);
  return R;
}

static Report explainUseAfterFree(const FaultScene &S) {
  Report R = S.begin(Kind::UseAfterFree, cat(S.access(), " in ", S.subject(),
                                             " after it was freed"));
  S.addNotes(R);
  return R;
}

static Report explainUseAfterScope(const FaultScene &S) {
  Report R = S.begin(
      Kind::UseAfterScope,
      S.Text.Variable
          ? cat(S.access(), " in ", S.subject(), " after its scope ended")
          : cat(S.access(), " of local memory that belongs to no variable in "
                            "scope"));
  S.addNotes(R);
  return R.hint("a local variable ends with its block or its function; return "
                "its value, or declare it in the caller");
}

static Report explainBadFree(const FaultScene &S) {
  bool IsSecond = S.F.What == abi::Problem::DoubleFree;
  std::string Given =
      S.Text.Allocated
          ? cat("a pointer ", bytes(S.offset()), " into ", S.subject(),
                ", not its start")
          : cat(S.Object || S.Text.Variable ? S.subject() : "a variable",
                ", which is not from malloc or new in a kernel");
  Report R = S.begin(IsSecond ? Kind::DoubleFree : Kind::InvalidFree,
                     IsSecond ? cat(S.subject(), " is freed a second time")
                              : cat("a kernel frees ", Given));
  S.addNotes(R);
  if (S.Object)
    R.hint("what the host allocates, the host must free");
  return R;
}

Report explainFault(const abi::Fault &Found) {
  FaultScene S(Found);
  const abi::Fault &F = S.F;
  if (F.accessFlags() & abi::Frees)
    return explainBadFree(S);
  Kind What = S.kind();
  if (What == Kind::Misaligned)
    return explainMisalignment(S);
  if (What == Kind::UseAfterScope)
    return explainUseAfterScope(S);
  // A host object has bounds only where kernels can reach it.
  bool IsBounded =
      S.Object && F.Asked.Object.Lo &&
      abi::kindOf(F.Asked.Object.Origin) != abi::OriginKind::Unreachable;
  if (S.Object && S.Object->isHostOnly() && !IsBounded)
    return explainHostPointer(S);
  if (F.What == abi::Problem::Unknown && !S.Text.Variable &&
      !S.Text.Allocated) {
    if (IsBounded && S.Object->IsReservation)
      return explainOverrun(S);
    if (isHostReadable(F.Asked.Address))
      return explainHostPointer(S);
    return S.Object && S.Object->isFreed() ? explainUseAfterFree(S)
                                           : explainWildPointer(S);
  }
  if (What == Kind::NullDereference)
    return explainNull(S);
  // With an object that is not the host's, the latter was freed.
  if (What == Kind::UseAfterFree || What == Kind::HostPointerOnDevice)
    return explainUseAfterFree(S);
  return F.Asked.Object.Lo || S.Text.Variable ? explainOverrun(S)
                                              : explainOtherObject(S);
}

} // namespace cucheck

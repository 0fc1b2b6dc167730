// Explains a kernel's fault.

#include "checks/bounds/Bounds.h"
#include "core/fault/FaultScene.h"
#include "core/memory/Describe.h"
#include "core/memory/Untracked.h"

namespace cucheck {

/// The pointer as the kernel's source names it, in quotes; or \p Otherwise.
static std::string pointerName(const FaultScene &S, const char *Otherwise) {
  if (*S.Name || (S.Argument && S.Object && *S.Object->Name))
    return S.subject();
  return S.Source.Pointer.empty() ? Otherwise : inQuotes(S.Source.Pointer);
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
  if (S.isInLibrary() || !(S.Object || S.Text.Variable))
    return R;
  return R.hint(cat("a pointer cast to a type of ", Alignment,
                    " bytes must be aligned to it; pad the rows or fields "
                    "before it, or access the elements one at a time"));
}

/// A report with all its notes, and with \p Detail unless that is empty.
static Report reportOn(const FaultScene &S, Kind What, std::string Message,
                       std::string Detail = "") {
  Report R = S.begin(What, std::move(Message));
  if (!Detail.empty())
    R.detail(std::move(Detail));
  S.addNotes(R);
  return R;
}

static std::string addressText(const FaultScene &S) {
  return cat("the address is ", hex(S.F.Asked.Address));
}

static Report explainHostPointer(const FaultScene &S) {
  Report R = reportOn(S, Kind::HostPointerOnDevice,
                      cat(S.access(), " through ", pointerName(S, "a pointer"),
                          ", which points to host memory"),
                      cat("it points to ",
                          S.Object ? kindName(S.Object->Kind) : "host memory",
                          ", which this GPU cannot reach"));
  if (S.Argument)
    R.hint(
        cat("give ", S.isInLibrary() ? "this call" : "the kernel",
            " a pointer from cudaMalloc, and cudaMemcpy the data to it first"));
  else if (S.Launched)
    R.hint("copying a struct or a table copies its pointers, not what they "
           "point to; each needs a cudaMalloc of its own");
  return R;
}

static Report explainNull(const FaultScene &S) {
  std::string Name = pointerName(S, "");
  Report R =
      reportOn(S, Kind::NullDereference,
               cat(S.access(), " through ",
                   Name.empty() ? "a null pointer" : Name + ", which is null"),
               S.F.Asked.Address ? addressText(S) : "");
  if (S.Argument)
    R.hint("it was already null at the launch; is its cudaMalloc missing, or "
           "did that set only a copy of the pointer?");
  return R;
}

static Report explainWildPointer(const FaultScene &S) {
  Report R = reportOn(S, Kind::OutOfBounds,
                      cat(S.access(), " through ", pointerName(S, "a pointer"),
                          ", which points to no allocation"),
                      addressText(S));
  if (S.Argument)
    R.hint("it already pointed nowhere at the launch; was it ever set?");
  return R;
}

/// For a biased pointer whose owner the host does not know.
static Report explainOtherObject(const FaultScene &S) {
  return reportOn(S, Kind::OutOfBounds,
                  cat(S.access(), " lands in ", S.subject(),
                      ", but its pointer comes from another object"),
                  addressText(S));
}

static Report explainUseAfterFree(const FaultScene &S) {
  return reportOn(S, Kind::UseAfterFree,
                  cat(S.access(), " in ", S.subject(), " after it was freed"));
}

static Report explainUseAfterScope(const FaultScene &S) {
  Report R = reportOn(
      S, Kind::UseAfterScope,
      S.Text.Variable
          ? cat(S.access(), " in ", S.subject(), " after its scope ended")
          : cat(S.access(), " of local memory that belongs to no variable in "
                            "scope"));
  return R.hint("a local variable ends with its block or its function; return "
                "its value, or declare it in the caller");
}

static Report explainBadFree(const FaultScene &S) {
  bool IsSecond = S.F.What == abi::Problem::DoubleFree;
  std::string Given =
      S.isInHeapBlock()
          ? cat("a pointer ", bytes(S.offset()), " into ", S.subject(),
                ", not its start")
          : cat(S.Object || S.Text.Variable ? S.subject() : "a variable",
                ", which is not from malloc or new in a kernel");
  Report R = reportOn(S, IsSecond ? Kind::DoubleFree : Kind::InvalidFree,
                      IsSecond ? cat(S.subject(), " is freed a second time")
                               : cat("a kernel frees ", Given));
  return R.hint(S.Object ? "what the host allocates, the host must free" : "");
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
      !S.isInHeapBlock()) {
    if (IsBounded && S.Object->IsReservation)
      return explainOverrun(S);
    if (isHostReadable(F.Asked.Address))
      return explainHostPointer(S);
    return S.Object && S.Object->isFreed() ? explainUseAfterFree(S)
                                           : explainWildPointer(S);
  }
  if (What == Kind::NullDereference)
    return explainNull(S);
  // Unreachable memory that is not the host's has been freed.
  if (What == Kind::UseAfterFree || What == Kind::HostPointerOnDevice)
    return explainUseAfterFree(S);
  return F.Asked.Object.Lo || S.Text.Variable ? explainOverrun(S)
                                              : explainOtherObject(S);
}

} // namespace cucheck

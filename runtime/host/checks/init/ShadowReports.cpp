#include "checks/init/ShadowReports.h"

#include "core/fault/FaultScene.h"
#include "core/memory/Describe.h"
#include "core/memory/Registry.h"

namespace cucheck {
namespace {

/// The second access that a fault names.
struct OtherSide {
  Location Where;
  int32_t Flags;
  uint32_t Rank;
  std::string Thread;

  /// Takes it out of \p S, which would read it as a free.
  explicit OtherSide(FaultScene &S)
      : Where(std::exchange(S.Text.Freed, {})),
        Flags(Where ? S.F.DescriptorFlags[3] : 0),
        Rank(static_cast<uint32_t>(S.F.Asked.Scope)) {
    const uint32_t (&Size)[3] = S.F.Asked.BlockSize;
    Thread =
        cat("thread ", coordinates({Rank % Size[0], Rank / Size[0] % Size[1],
                                    Rank / Size[0] / Size[1]}));
  }
};

} // namespace

static bool isTyped(const FaultScene &S) {
  return S.Element.Size && *S.Element.Name;
}

/// "element 3 of 'tile'"
static std::string place(const FaultScene &S) {
  if (!S.F.Asked.Object.Lo && !S.Text.Variable)
    return cat("the memory at ", hex(S.F.Asked.Address));
  if (!isTyped(S))
    return cat("byte ", S.offset(), " of ", S.subject());
  if (S.F.Asked.Object.Length == S.Element.Size)
    return S.subject();
  bool IsInterior = S.Argument && S.Argument->Value != S.F.Asked.Object.Lo;
  int64_t Offset =
      IsInterior ? static_cast<int64_t>(S.F.Asked.Address - S.Argument->Value)
                 : S.offset();
  int64_t Unit = S.Element.Size;
  return cat("element ", Offset / Unit - (Offset % Unit < 0), " of ",
             S.subject());
}

static const char *initHint(const FaultScene &S) {
  if (S.Text.Variable)
    return "shared memory starts out as garbage in each block; write each "
           "element that is read, also in threads that have no input, and from "
           "memory that has itself been written";
  if (S.F.accessFlags() & abi::Atomic)
    return "new memory is not zero; clear it with cudaMemset first";
  return "new memory is not zero; is a cudaMemcpy or a cudaMemset missing, or "
         "too short?";
}

static Report explainUnwritten(FaultScene &S) {
  OtherSide Read(S);
  uint64_t Count = S.F.Asked.Size;
  bool IsPart = isTyped(S) && Count < S.Element.Size;
  Report R = S.begin(
      Kind::UninitializedRead,
      cat(S.F.accessFlags() & abi::Atomic ? "atomic update of " : "use of ",
          IsPart ? cat(bytes(Count), " in ") : "", place(S),
          ", which nothing has written"));
  if (IsPart)
    R.detail(cat("the unwritten part starts at byte ",
                 S.offset() % S.Element.Size, " of the ", S.Element.Size,
                 " in each ", inQuotes(S.Element.Name)));
  if (Read.Where &&
      (Read.Where.Line != R.Where.Line || Read.Where.File != R.Where.File))
    R.note(Read.Where, "the value was read here");
  S.addNotes(R);
  return R.hint(initHint(S));
}

static const char *nounOf(int32_t Flags) {
  return Flags & abi::Atomic   ? "atomic update"
         : Flags & abi::Writes ? "write"
         : Flags & abi::Reads  ? "read"
                               : "access";
}

static Report explainRace(FaultScene &S) {
  OtherSide Other(S);
  const abi::Query &Q = S.F.Asked;
  int32_t Own = S.F.accessFlags();
  const char *Theirs = nounOf(Other.Flags);
  Report R =
      S.begin(Kind::SharedRace,
              cat(nounOf(Own), " of ", place(S), " races with ",
                  *Theirs == 'a' ? "an " : "a ", Theirs, " by ", Other.Thread));
  uint32_t Rank =
      (Q.Thread[2] * Q.BlockSize[1] + Q.Thread[1]) * Q.BlockSize[0] +
      Q.Thread[0];
  bool SameWarp = Rank / 32 == Other.Rank / 32;
  R.detail("no barrier lies between the two, so either may come first");
  R.note(Other.Where, cat("the ", Theirs, " by ", Other.Thread, " is here"));
  S.addNotes(R);
  bool SameLine =
      Other.Where.Line == R.Where.Line && Other.Where.File == R.Where.File;
  if ((Own | Other.Flags) & abi::Atomic)
    return R.hint(
        "an atomic operation is safe only beside other atomic ones; put "
        "__syncthreads() between the two");
  if (SameLine && Own & Other.Flags & abi::Writes)
    return R.hint(
        "several threads write this element; use an atomic operation, or "
        "give each thread an element of its own");
  if (SameLine)
    return R.hint(
        "if threads update one element, use an atomic operation; else read "
        "into a variable, call __syncthreads(), and then write");
  if (SameWarp)
    return R.hint(
        "put __syncthreads() between the two, or __syncwarp() if only one "
        "warp takes part: its threads do not move in step");
  return R.hint(
      "put __syncthreads() between the two; a loop also needs one before "
      "its next round");
}

static Report explainBarrier(FaultScene &S) {
  OtherSide Other(S);
  bool HasEnded = S.F.What == abi::Problem::MissedBarrier;
  Report R = S.begin(
      Kind::BarrierDivergence,
      cat(Other.Thread, HasEnded ? " ends without reaching this barrier"
                                 : " waits at another barrier than this one"));
  R.note(Other.Where, cat(Other.Thread, " waits here"));
  S.addNotes(R);
  return R.hint(
      HasEnded
          ? "all threads of a block must reach it; put the condition around "
            "the work, and the barrier outside"
          : "all threads of a block must reach the same one; move it out of "
            "the branches");
}

Report explainShadowFault(const abi::Fault &Found) {
  auto Located = std::make_unique<abi::Fault>(Found);
  abi::Query &Q = Located->Asked;
  // A kernel knows only the address of global memory.
  if (AllocationRef In = Q.Object.Origin ? nullptr : registry().find(Q.Address))
    Q.Object = {In->Base, In->Size,
                abi::makeOrigin(abi::OriginKind::Exact, In->Base)};
  FaultScene S(*Located);
  if (Found.What == abi::Problem::UnwrittenUse)
    return explainUnwritten(S);
  S.Object = nullptr;
  return Found.What == abi::Problem::SharedRace ? explainRace(S)
                                                : explainBarrier(S);
}

} // namespace cucheck

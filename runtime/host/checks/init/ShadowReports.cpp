// Explains the faults that the init and race checks of kernels record.

#include "checks/init/Init.h"
#include "core/fault/FaultScene.h"
#include "cucheck/abi/Shadow.h"

#include <bit>

namespace cucheck {
using abi::shadow::Cause;

namespace {

/// The second access that a fault names.
struct OtherSide {
  std::vector<DeviceFrame> Frames;
  Location Where;
  int32_t Flags;
  uint32_t Rank;
  Cause Why;
  std::string Thread;

  /// Takes it out of \p S, which would read it as a free.
  explicit OtherSide(FaultScene &S)
      : Frames(std::exchange(S.Text.Freed, {})),
        Where(Frames.empty() ? Location() : Frames[0].Where),
        Flags(Where ? S.F.DescriptorFlags[3] : 0),
        Rank(static_cast<uint16_t>(S.F.Asked.Scope)),
        Why(static_cast<Cause>(S.F.Asked.Scope >> abi::shadow::CauseShift &
                               0xff)) {
    const uint32_t (&Size)[3] = S.F.Asked.BlockSize;
    Thread =
        cat("thread ", coordinates({Rank % Size[0], Rank / Size[0] % Size[1],
                                    Rank / Size[0] / Size[1]}));
  }

  bool isOnLineOf(const Report &R) const {
    return Where.Line == R.Where.Line && Where.File == R.Where.File;
  }

  /// Shows its line, and the calls that lead there.
  void note(Report &R, std::string Text) const {
    if (Where)
      R.Notes.push_back({Where, std::move(Text), !isOnLineOf(R)});
    noteCallers(R, Frames);
  }
};

} // namespace

static const char *initHint(const FaultScene &S) {
  if (S.Text.Variable)
    return "shared memory starts out as garbage in each block; does some "
           "thread skip its write, or copy in a value that was itself never "
           "written?";
  if (S.F.accessFlags() & abi::Atomic)
    return "new memory is not zero; clear it with cudaMemset first";
  return "new memory is not zero; is a cudaMemcpy or a cudaMemset missing, or "
         "too short?";
}

static Report explainUnwritten(FaultScene &S) {
  OtherSide Read(S);
  uint64_t Count = S.F.Asked.Size;
  bool IsPart = S.isTyped() && Count < S.Element.Size;
  Report R = S.begin(
      Kind::UninitializedRead,
      cat(S.F.accessFlags() & abi::Atomic ? "atomic update of " : "use of ",
          IsPart ? cat(bytes(Count), " in ") : "", S.place(),
          ", which nothing has written"));
  if (IsPart)
    R.detail(cat("the unwritten part starts at byte ",
                 S.offset() % S.Element.Size, " of the ", S.Element.Size,
                 " in each ", inQuotes(S.Element.Name)));
  if (!Read.isOnLineOf(R))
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

static const char *raceHint(int32_t One, int32_t Other, bool SameLine,
                            bool SameWarp) {
  if ((One | Other) & abi::Atomic)
    return "an atomic operation is safe only beside other atomic ones; put "
           "__syncthreads() between the two";
  if (SameLine && One & Other & abi::Writes)
    return "several threads write this element; use an atomic operation, or "
           "give each thread an element of its own";
  if (SameLine)
    return "if threads update one element, use an atomic operation; else read "
           "into a variable, call __syncthreads(), and then write";
  if (SameWarp)
    return "put __syncthreads() between the two, or __syncwarp() if only one "
           "warp takes part: its threads do not move in step";
  return "put __syncthreads() between the two; a loop also needs one before "
         "its next round";
}

/// For a race with an asynchronous copy: what is missing, and a hint.
static std::pair<const char *, const char *> adviceOnCopy(Cause Why) {
  switch (Why) {
  case Cause::NotWaitedFor:
    return {"the copy's thread has not waited for it yet",
            "commit the copy and wait for its group first; a wait covers only "
            "the thread's own copies, so the barrier goes after it"};
  case Cause::NoBarrierAfterWait:
    return {"the copy's thread has waited for it, but no barrier lies between "
            "that wait and this access",
            "a wait covers only the thread's own copies; put __syncthreads() "
            "after it"};
  default:
    return {"the copy ends in a phase of an mbarrier that this thread has not "
            "waited for",
            "is the wait missing, or for another stage or parity? Does the "
            "mbarrier expect the bytes of all its copies?"};
  }
}

static Report explainRaceWithCopy(FaultScene &S, const OtherSide &Other) {
  auto [Missing, Hint] = adviceOnCopy(Other.Why);
  Report R = S.begin(Kind::SharedRace,
                     cat(nounOf(S.F.accessFlags()), " of ", S.place(),
                         " races with an asynchronous copy ",
                         Other.Flags & abi::Writes ? "to" : "from", " it by ",
                         Other.Thread));
  R.detail(Missing);
  Other.note(R, "the copy starts here");
  S.addNotes(R);
  return R.hint(Hint);
}

static Report explainMissingFence(FaultScene &S, const OtherSide &Other) {
  Report R =
      S.begin(Kind::SharedRace, cat("asynchronous read of ", S.place(),
                                    " may miss a write by ", Other.Thread));
  R.detail("no proxy fence lies between the two");
  Other.note(R, cat("the write by ", Other.Thread, " is here"));
  S.addNotes(R);
  return R.hint("bulk copies and wgmma do not see ordinary writes until a "
                "fence.proxy.async; put one after the writes, before the "
                "barrier");
}

static Report explainRace(FaultScene &S) {
  OtherSide Other(S);
  if (Other.Why == Cause::NoProxyFence)
    return explainMissingFence(S, Other);
  if (Other.Why > Cause::NoBarrier)
    return explainRaceWithCopy(S, Other);
  int32_t Own = S.F.accessFlags();
  const char *Theirs = nounOf(Other.Flags);
  Report R =
      S.begin(Kind::SharedRace,
              cat(nounOf(Own), " of ", S.place(), " races with ",
                  *Theirs == 'a' ? "an " : "a ", Theirs, " by ", Other.Thread));
  R.detail("no barrier lies between the two, so either may come first");
  Other.note(R, cat("the ", Theirs, " by ", Other.Thread, " is here"));
  S.addNotes(R);
  return R.hint(raceHint(Own, Other.Flags, Other.isOnLineOf(R),
                         S.threadRank() / 32 == Other.Rank / 32));
}

static Report explainBarrier(FaultScene &S) {
  OtherSide Other(S);
  bool HasEnded = S.F.What == abi::Problem::MissedBarrier;
  Report R = S.begin(
      Kind::BarrierDivergence,
      cat("thread ", coordinates(S.F.Asked.Thread),
          " waits at this barrier, but ", Other.Thread,
          HasEnded ? " ends without reaching it" : " waits at another"));
  bool IsSameCall = Other.isOnLineOf(R) && Other.Where.Column == R.Where.Column;
  Other.note(R, cat(Other.Thread, " waits here",
                    IsSameCall ? " too, but came by another call" : ""));
  S.addNotes(R);
  return R.hint(
      HasEnded
          ? "all threads of a block must reach it; put the condition around "
            "the work, and the barrier outside"
          : "all threads of a block must reach the same one; move it out of "
            "the branches");
}

/// "3 of its 4 arrivals and 128 bytes"
static std::string whatIsMissing(abi::shadow::MisuseNumbers Counts) {
  std::string Arrivals = cat(uint64_t{Counts.Pending}, " of its ",
                             uint64_t{Counts.Expected}, " arrivals");
  return Counts.Bytes <= 0 ? Arrivals
         : Counts.Pending  ? cat(Arrivals, " and ", bytes(Counts.Bytes))
                           : bytes(Counts.Bytes);
}

/// A message and a hint.
static std::pair<std::string, const char *> describeMisuse(const FaultScene &S,
                                                           Cause Why) {
  if (Why == Cause::OwnerMayHaveEnded)
    return {cat(nounOf(S.F.accessFlags()),
                " of the shared memory of a block that may have ended"),
            "no barrier of the cluster follows this access; call "
            "cluster.sync() before the blocks end"};
  auto Counts = std::bit_cast<abi::shadow::MisuseNumbers>(S.F.Asked.Size);
  std::string Barrier = cat("the mbarrier in ", S.place());
  const char *CountBytes =
      "the bytes given to expect_tx must be those of all the phase's copies";
  const char *CountArrivals = "the count given to mbarrier.init must be that "
                              "of the arrivals in each phase";
  if (Why == Cause::NotInitialized)
    return {cat(Barrier, " is not initialised"),
            "have one thread initialise it, and call __syncthreads() before "
            "its first use"};
  if (Why == Cause::RacesWithInitialization)
    return {cat(Barrier, " may not be initialised yet"),
            "put __syncthreads() between its initialisation and its first use"};
  if (Why == Cause::TooManyArrivals)
    return {cat(Barrier, " gets more arrivals than the ",
                uint64_t{Counts.Expected}, " that it expects"),
            CountArrivals};
  if (Counts.Bytes < 0 && (Why == Cause::BytesNotExpected || !Counts.Pending))
    return {
        cat(Barrier, " gets ", bytes(-Counts.Bytes), " more than it expects"),
        CountBytes};
  return {cat("this wait never succeeds: ", Barrier, " lacks ",
              whatIsMissing(Counts)),
          Counts.Pending ? CountArrivals : CountBytes};
}

static Report explainMisuse(FaultScene &S) {
  OtherSide Other(S);
  auto [Message, Hint] = describeMisuse(S, Other.Why);
  Report R = S.begin(Kind::BarrierMisuse, Message);
  Other.note(R, cat(Other.Thread, " initialises it here"));
  S.addNotes(R);
  return R.hint(Hint);
}

Report explainShadowFault(const abi::Fault &Found) {
  FaultScene S(*locateInBuffer(Found));
  if (Found.What == abi::Problem::UnwrittenUse)
    return explainUnwritten(S);
  S.Object = nullptr;
  if (Found.What == abi::Problem::BarrierMisuse)
    return explainMisuse(S);
  return Found.What == abi::Problem::SharedRace ? explainRace(S)
                                                : explainBarrier(S);
}

} // namespace cucheck

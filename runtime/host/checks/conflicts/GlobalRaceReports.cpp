// Explains a race on global memory.

#include "checks/conflicts/Conflicts.h"
#include "core/fault/FaultScene.h"
#include "cucheck/abi/Conflicts.h"

#include <bit>

using namespace cucheck::abi::conflicts;

namespace cucheck {

static const char *nounOf(AccessKind Kind) {
  switch (Kind) {
  case AccessKind::AtomicRead:
  case AccessKind::Read:
    return "read";
  case AccessKind::Update:
  case AccessKind::NarrowUpdate:
    return "atomic update";
  case AccessKind::Write:
    break;
  }
  return "write";
}

static std::string coordinatesOf(uint64_t Number, const uint32_t (&Size)[3]) {
  return coordinates({static_cast<uint32_t>(Number % Size[0]),
                      static_cast<uint32_t>(Number / Size[0] % Size[1]),
                      static_cast<uint32_t>(Number / Size[0] / Size[1])});
}

static std::string threadOf(const Rival &Other, const abi::Query &Q) {
  auto Apart = static_cast<Distance>(Other.Apart);
  if (!Other.IsKnown)
    return Apart == Distance::Blocks  ? "a thread of another block"
           : Apart == Distance::Warps ? "a thread of another warp"
                                      : "another thread of this warp";
  std::string Thread =
      cat("thread ",
          coordinatesOf(Other.Thread % (1U << Other.RankBits), Q.BlockSize));
  if (Apart != Distance::Blocks)
    return Thread + " of this block";
  if (Other.IsPartial)
    return Thread + " of another block";
  return cat(Thread, " of block ",
             coordinatesOf(Other.Thread >> Other.RankBits, Q.GridSize));
}

namespace {

struct Advice {
  const char *Missing, *Hint;
};

struct RaceSides {
  AccessKind Own, Other;
  Distance Apart;
  /// One of the two is an update such as +=, or both are on one line.
  bool Updates, IsOneLine;

  bool has(AccessKind Kind) const { return Own == Kind || Other == Kind; }
};

} // namespace

static const char *hintWithoutOrder(const RaceSides &Race) {
  if (Race.Updates)
    return "several threads update this element; use an atomic operation such "
           "as atomicAdd";
  if (Race.has(AccessKind::Update) || Race.has(AccessKind::NarrowUpdate) ||
      Race.has(AccessKind::AtomicRead))
    return "an atomic operation or a flag is safe only beside other such "
           "accesses; make both atomic or volatile, or put a barrier or the "
           "end "
           "of a kernel between them";
  if (Race.Own == Race.Other)
    return Race.IsOneLine || Race.Apart == Distance::Blocks
               ? "several threads write this element; give each an element of "
                 "its own, or use an atomic operation"
               : "put __syncthreads() between the two, or let only one thread "
                 "write";
  if (Race.Apart == Distance::Blocks)
    return "blocks run in any order; write the results to a second buffer, or "
           "split the kernel in two. A flag or a counter orders them only with "
           "__threadfence() before it is set";
  return Race.Apart == Distance::Warps
             ? "put __syncthreads() between the two; if other blocks take part "
               "too, write the results to a second buffer"
             : "put __syncwarp() between the two if only one warp takes part; "
               "else write the results to a second buffer";
}

static Advice adviceOn(Lack What, const RaceSides &Race) {
  switch (What) {
  case Lack::WideAtomic:
    return {"one of the two is atomic only within its block",
            "use the scope of the device, as in atomicAdd in the place of "
            "atomicAdd_block"};
  case Lack::WideRelease:
    return {"the fence after the other access holds only for threads near it",
            "use __threadfence() in the place of __threadfence_block()"};
  case Lack::LockFence:
    return {"one of the two threads took the lock without a wide enough fence "
            "after it",
            "put __threadfence() after taking the lock, and before giving it "
            "back"};
  case Lack::Acquire:
    return {"this thread has waited for a flag, but no fence lies between that "
            "and this read, which may get an old value",
            "put __threadfence() after the wait, or read the flag with acquire "
            "ordering"};
  case Lack::Signal:
    return {
        "this thread has not read any flag or lock that was set after the "
        "other access and its fence",
        "wait for the other thread's flag first, and set each flag after its "
        "fence; if one thread waits for a whole block, put __syncthreads() "
        "after that"};
  case Lack::Release:
    return {
        "no fence has followed the other access",
        Race.Updates
            ? "use an atomic operation; or under a lock, put __threadfence() "
              "before giving it back"
            : "put __threadfence() before the flag is set or the lock given "
              "back; if one thread does that for a whole block, put "
              "__syncthreads() before it"};
  case Lack::Nothing:
  case Lack::AnyOrder:
    break;
  }
  return {Race.Apart == Distance::Blocks
              ? "no fence and no sync of the grid lies between the two, so "
                "either may come first"
              : "no barrier lies between the two, so either may come first",
          hintWithoutOrder(Race)};
}

Report explainGlobalRace(const abi::Fault &Found) {
  FaultScene S(*locateInBuffer(Found));
  auto Other = std::bit_cast<Rival>(Found.Asked.Scope);
  std::vector<DeviceFrame> Theirs = std::exchange(S.Text.Freed, {});
  auto IsUpdate = [](int32_t Flags) {
    return (Flags & (abi::Reads | abi::Writes | abi::Atomic)) ==
           (abi::Reads | abi::Writes);
  };
  RaceSides Race{static_cast<AccessKind>(Other.OwnKind),
                 static_cast<AccessKind>(Other.Kind),
                 static_cast<Distance>(Other.Apart),
                 IsUpdate(S.F.accessFlags()), false};
  bool TheyUpdate = !Theirs.empty() && IsUpdate(S.F.DescriptorFlags[3]);
  const char *Noun = TheyUpdate ? "update" : nounOf(Race.Other);
  std::string Thread = threadOf(Other, S.F.Asked);
  Report R =
      S.begin(Kind::GlobalRace,
              cat(Race.Updates ? "update" : nounOf(Race.Own), " of ", S.place(),
                  " races with ", *Noun == 'a' || *Noun == 'u' ? "an " : "a ",
                  Noun, " by ", Thread));
  Race.IsOneLine = !Theirs.empty() && Theirs[0].Where.Line == R.Where.Line &&
                   Theirs[0].Where.File == R.Where.File;
  Race.Updates = (Race.Updates || TheyUpdate) && !Race.has(AccessKind::Read);
  Advice Given = adviceOn(static_cast<Lack>(Other.Lacks), Race);
  R.detail(Given.Missing);
  if (!Theirs.empty())
    R.Notes.push_back({Theirs[0].Where,
                       cat("the ", Noun, " by ", Thread, " is here"),
                       !Race.IsOneLine});
  noteCallers(R, Theirs);
  S.addNotes(R);
  return R.hint(Given.Hint);
}

} // namespace cucheck

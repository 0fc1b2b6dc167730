#include "core/launch/CloneChoice.h"

#include "core/Modules.h"
#include "report/Sink.h"
#include "support/Options.h"

namespace cucheck {

/// A launch that tracks a buffer's tail may have to run the general clone, so
/// each place that launches a kernel, and each buffer, has only so many.
static constexpr unsigned MaxTrackedPerSite = 4;
static constexpr unsigned MaxTrackedPerBuffer = 2;

static bool canLaunch(const Clone &T, const Launch &L) {
  uint64_t Threads = volume(L.Block);
  return T.Function && Threads <= static_cast<uint64_t>(T.MaxThreads) &&
         L.SharedBytes <= UINT32_MAX &&
         (!T.HasMoreShared || !L.SharedBytes ||
          std::cmp_less_equal(
              L.SharedBytes,
              functionAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                T.Function)));
}

/// Whether every access outside \p B is an error.
static bool isCertain(const abi::Bounds &B) {
  return abi::kindOf(B.Origin) == abi::OriginKind::Exact ||
         abi::kindOf(B.Origin) == abi::OriginKind::TailWatched ||
         (!B.Lo && !B.Origin);
}

static bool canUseFastClone(const Launch &L, void *const *Arguments,
                            const SlotBounds &Bounds) {
  const Kernel &Code = *L.Code;
  if (Code.has(abi::KernelInfo::FastCloneStops) &&
      !Code.has(abi::KernelInfo::IsLean) && !kernelsStopAtErrors())
    return false;
  const LaunchProof::Result *Reached =
      Code.Proof.evaluate(L.Grid, L.Block, Arguments);
  if (!Reached || !Reached->Holds || !Reached->Shared.fits(0, 0, L.SharedBytes))
    return false;
  for (size_t I = 0; I < Bounds.size(); ++I)
    if ((Code.Slots[I].Flags & abi::KernelSlot::MustBeCertain &&
         !isCertain(Bounds[I])) ||
        !Reached->Slots[I].fits(L.Arguments[I].Value, Bounds[I].Lo,
                                Bounds[I].Length))
      return false;
  return Code.Assumptions.hold(L.Grid, L.Block, Arguments,
                               {Bounds.data(), Bounds.size()});
}

/// A lean clone reports every access outside its bounds, so it gets bounds only
/// where they are certain. That includes an interior pointer that is a whole
/// parameter: CUB and Thrust pass the start of a range that way.
static abi::Bounds boundsForLeanClone(const LaunchArgument &A) {
  if (isCertain(A.Bounds))
    return A.Bounds;
  bool IsInside =
      A.Object && !A.Object->Open &&
      (abi::kindOf(A.Bounds.Origin) == abi::OriginKind::Unreachable ||
       holds(A.Bounds.Lo, A.Bounds.Length, A.Value, 1));
  if (!IsInside || !(A.Slot->Flags & abi::KernelSlot::IsWhole))
    return abi::Unbounded;
  return {A.Bounds.Lo, A.Bounds.Length,
          abi::makeOrigin(abi::OriginKind::Exact, A.Bounds.Origin)};
}

/// An index into Mailbox::TailWritten if it is still worth finding out whether
/// a kernel writes the last byte of \p A, or -1.
static int trackTail(Allocation &A, Context &Current) {
  if (!A.isDeviceOnly() || A.hasUncheckedOwner() || A.isPart() || A.Slices ||
      A.ContextId != Current.Id)
    return -1;
  if (!A.Use)
    A.Use = std::make_unique<Usage>();
  Usage &Use = *A.Use;
  if (Use.RestWasRead || Use.TailTrackedLaunches == MaxTrackedPerBuffer)
    return -1;
  ++Use.TailTrackedLaunches;
  if (Use.TailFlag < 0)
    Use.TailFlag = Current.takeTailFlag();
  return Use.TailFlag >= 0 && Current.Mailbox->TailWritten[Use.TailFlag]
             ? -1
             : Use.TailFlag;
}

static abi::Bounds boundsForClone(const LaunchArgument &A, const Kernel &Code,
                                  bool MayTrackTail, Context &Current) {
  if (Code.Info.Flags & abi::KernelInfo::IsLean)
    return boundsForLeanClone(A);
  bool IsOutput = A.Slot->Flags & abi::KernelSlot::Writes && A.Bounds.Length &&
                  abi::kindOf(A.Bounds.Origin) == abi::OriginKind::Exact;
  int TailFlag = IsOutput && MayTrackTail ? trackTail(*A.Object, Current) : -1;
  if (TailFlag < 0)
    return A.Bounds;
  return {A.Bounds.Lo, A.Bounds.Length - 1,
          abi::makeOrigin(abi::OriginKind::TailTracked, TailFlag)};
}

/// \p Bounds with the tails that the fast clone can watch left to that.
static SlotBounds boundsForFastClone(SlotBounds Bounds, const Kernel &Code) {
  for (size_t I = 0; I < Bounds.size(); ++I)
    if (abi::Bounds &B = Bounds[I];
        abi::kindOf(B.Origin) == abi::OriginKind::TailTracked &&
        Code.Slots[I].Flags & abi::KernelSlot::WatchesTail &&
        B.Length < UINT32_MAX)
      B = {B.Lo, B.Length + 1,
           abi::makeOrigin(abi::OriginKind::TailWatched, B.Origin)};
  return Bounds;
}

void chooseClone(CloneChoice &Choice, const Launch &L, void *const *Arguments,
                 bool IsCooperative, Context &Current) {
  const Kernel &Code = *L.Code;
  Choice.Function = nullptr;
  Choice.Bounds.clear();
  unsigned &Tracked = Code.TailTrackedLaunches[L.At.Site];
  // A graph's node would go on tracking at each launch.
  bool MayTrackTail = Tracked < MaxTrackedPerSite && !L.IsCaptured;
  bool IsTracked = false;
  for (const LaunchArgument &A : L.Arguments) {
    Choice.Bounds.push_back(boundsForClone(A, Code, MayTrackTail, Current));
    IsTracked |= abi::kindOf(Choice.Bounds.back().Origin) ==
                 abi::OriginKind::TailTracked;
  }
  Tracked += IsTracked;

  auto Fits = [&](const Clone &T) {
    return canLaunch(T, L) &&
           keepsResidency(L, T, IsCooperative, Current.Device);
  };
  const Clone *Fast = Fits(Code.Fast)       ? &Code.Fast
                      : Fits(Code.Resident) ? &Code.Resident
                                            : nullptr;
  bool IsFast = Fast && canUseFastClone(L, Arguments, Choice.Bounds);
  // The race check may yet pick the tracing clone, which watches no tails.
  if (Fast && !IsFast && IsTracked && !hasRaceCheck()) {
    SlotBounds Watched = boundsForFastClone(Choice.Bounds, Code);
    IsFast = canUseFastClone(L, Arguments, Watched);
    if (IsFast)
      Choice.Bounds = Watched;
  }
  if (IsFast || Fits(Code.General))
    Choice.Function = (IsFast ? *Fast : Code.General).Function;
  Choice.IsProved =
      IsFast && !(Code.Info.Flags & (abi::KernelInfo::FastCloneStops |
                                     abi::KernelInfo::UsesTable));
  if (options().Verbosity)
    announce(cat(L.name(), " runs ",
                 IsFast && Code.Info.NumObligations
                     ? "with its proof in place of checks"
                     : "with all its checks"));
}

CloneChoice::Parameters CloneChoice::parametersAfter(void *const *Own,
                                                     size_t Count) {
  Parameters All(Own, Own + Count);
  // The clone reads the low half.
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  All.push_back(&LaunchNumber);
  for (abi::Bounds &B : Bounds)
    All.insert(All.end(), {&B.Lo, &B.Length, &B.Origin});
  for (uint64_t &Word : ExtraWords)
    All.push_back(&Word);
  return All;
}

} // namespace cucheck

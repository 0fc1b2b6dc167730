// Works out which kernels are checked for global races, and what they need.

#include "device/checks/global/GlobalRaces.h"

#include "cucheck/abi/Shadow.h"
#include "device/model/CallSummary.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cucheck::abi::conflicts;

namespace cucheck {

Scope otherSyncOf(const Instruction &I, const SourceFacts &Facts) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return Scope::None;
  // One thread may get the block that another has just freed.
  const Function *Callee = Call->getCalledFunction();
  StringRef Name =
      Callee && isSystemCall(*Callee) ? Callee->getName() : runtimeCallName(I);
  if (Name == "malloc" || Name == "free" || callsElsewhere(I, Facts))
    return Scope::Device;
  Effects Does = effectsOf(I);
  if (Does.HasOpaquePoll ||
      (Does.IsOpaque && Does.Ordering == MemoryScope::Device))
    return Scope::Device;
  bool HasPlaceholder = Does.IsAtomic && Does.Accesses.size() == 1 &&
                        Does.Accesses[0].Role == AccessRole::Plain;
  if (Does.Barrier != Sync::Other || HasPlaceholder)
    return Scope::None;
  bool IsInCluster =
      Does.MapsToCluster || Does.Ordering == MemoryScope::Cluster ||
      any_of(Does.Accesses, [](auto &A) { return A.IsInCluster; }) ||
      any_of(Does.Steps, [](const SyncStep &Step) {
        return Step.What == SyncStep::ArriveInCluster ||
               Step.What == SyncStep::WaitInCluster;
      });
  return IsInCluster ? Scope::Cluster : Scope::Block;
}

namespace {

struct GlobalSummary {
  bool IsConcerned = false, Syncs = false, HasFences = false;
  bool UsesClusters = false;
  uint32_t Shift = NoShift;
  /// One of its writes, and the accesses that are not followed.
  const Instruction *Write = nullptr;
  Coverage Gaps;

  GlobalSummary() = default;
  GlobalSummary(Function &F, const SourceFacts &Facts) {
    for (Instruction &I : instructions(F)) {
      std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I);
      Effects Does = effectsOf(I);
      Scope Within = std::max(asScope(Does.Fence), otherSyncOf(I, Facts));
      if (N && (N->What == ShadowEvent::Signal ||
                N->What == ShadowEvent::Observation))
        Within = static_cast<Scope>(N->Detail & ScopeMask);
      bool IsAccess = N && N->What == ShadowEvent::GlobalAccess;
      bool Concerns = Within != Scope::None || concernsGlobalRaces(I);
      IsConcerned |= Concerns;
      Syncs |= Concerns && !IsAccess;
      HasFences |= Within != Scope::None;
      UsesClusters |= Within == Scope::Cluster;
      if (N && writesGlobal(*N)) {
        Shift = std::min<uint32_t>(Shift, shiftOf(*N));
        Write = &I;
      }
      if (any_of(Does.Accesses, isUnfollowedWrite))
        Gaps.leave(I, "global races with this write, which is asynchronous or "
                      "of a whole matrix");
    }
  }

  static bool isUnfollowedWrite(const MemoryOperand &A) {
    return A.Flags & abi::Writes && A.Space != SharedSpace &&
           (A.Role == AccessRole::BulkCopy ||
            (A.Shape && spacesOf(A.Address).Global));
  }

  void add(const GlobalSummary &More) {
    IsConcerned |= More.IsConcerned;
    Syncs |= More.Syncs;
    HasFences |= More.HasFences;
    UsesClusters |= More.UsesClusters;
    Shift = std::min(Shift, More.Shift);
    Write = Write ? Write : More.Write;
    Gaps.add(More.Gaps);
  }
};

} // namespace

DenseMap<const Function *, GlobalPlan>
planGlobalRaces(DeviceContext &Context,
                function_ref<const ShadowPlan &(const Function &)> ShadowOf) {
  const SourceFacts &Facts = Context.Facts;
  SmallVector<Function *> Functions = functionsToCheck(Context.M);
  DenseMap<const Function *, GlobalSummary> Own;
  for (Function *F : Functions)
    Own[F] = GlobalSummary(*F, Facts);
  GlobalSummary Indirect;
  for (Function *F : Functions)
    if (!isKernel(*F) && (Facts.IsRelocatable || isAddressTaken(*F)))
      for (Function *Each : summarizeCalls(*F).Functions)
        Indirect.add(Own[Each]);

  DenseMap<const Function *, GlobalPlan> Plans;
  for (Function *F : Functions) {
    GlobalPlan &Plan = Plans[F];
    if (!isKernel(*F)) {
      Plan.IsChecked = Own[F].IsConcerned && ShadowOf(*F).HasBlock;
      Plan.HasFences = true;
      continue;
    }
    CallSummary Calls = summarizeCalls(*F);
    GlobalSummary Callees;
    for (Function *Each : drop_begin(Calls.Functions))
      Callees.add(Own[Each]);
    if (Calls.CallsUnknown)
      Callees.add(Indirect);
    // Another file's function may write anything; words are the most likely.
    if (Calls.CallsUnknown && Facts.IsRelocatable) {
      Callees.IsConcerned = true;
      Callees.Shift = std::min(Callees.Shift, 2U);
    }
    GlobalSummary All = Own[F];
    All.add(Callees);

    bool CanShare = ShadowOf(*F).Flags & abi::shadow::ListsThreads;
    Plan.SharesState = Callees.IsConcerned && CanShare;
    Plan.CalleesSync = Callees.Syncs;
    Plan.CalleeShift = Plan.SharesState ? Callees.Shift : NoShift;
    Plan.HasFences = All.HasFences;
    Plan.UsesClusters = All.UsesClusters;
    Plan.IsChecked = std::min(Own[F].Shift, Plan.CalleeShift) != NoShift &&
                     (CanShare || !Callees.Syncs);
    Coverage &Count = Context.Counts[F];
    Count.add(All.Gaps);
    if (const Instruction *Left = !Plan.IsChecked ? All.Write
                                  : CanShare      ? nullptr
                                                  : Callees.Write)
      Count.leave(*Left, "global races, since the kernel cannot pass its state "
                         "to the functions that it calls");
  }
  return Plans;
}

} // namespace cucheck

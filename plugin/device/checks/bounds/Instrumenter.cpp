// Adds the bounds checks to one function.

#include "cucheck/abi/Kernels.h"
#include "device/checks/bounds/Bounds.h"
#include "device/checks/bounds/guards/Steps.h"
#include "device/core/Convergence.h"
#include "device/core/Debug.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/Variables.h"

#define DEBUG_TYPE "bounds"

using namespace llvm;

namespace cucheck {

STATISTIC(NumChecked, "Accesses that have a check");
STATISTIC(NumProved, "Accesses that are proved safe");
STATISTIC(NumUnchecked, "Accesses that are left unchecked");

/// Whether the host can confirm the bounds of \p C at a launch.
static bool hasCertainBounds(const CheckedAccess &C) {
  bool IsOfTensor = C.Map && !isSharedPointer(*C.Pointer);
  return C.isRelative() || IsOfTensor ||
         all_of(findRoots(C.Pointer), [](Value *Root) {
           return asVariable(*Root) || asParameterWord(Root);
         });
}

static bool isProvedAtLaunch(const CheckedAccess &C) {
  return C.Verdict == Proved::AtLaunch && hasCertainBounds(C);
}

/// Whether \p F is a kernel of CUB's or Thrust's that is so large that checks
/// which can resume would take many times as long to compile, and to run.
static bool shouldBeLean(Function &F, const BoundsContext &Context) {
  constexpr int MaxAccesses = 64;
  return Context.Optimized && isKernel(F) &&
         authorOf(F, Context.Facts) == Author::Algorithm &&
         count_if(instructions(F),
                  IsaPred<LoadInst, StoreInst, AtomicRMWInst>) > MaxAccesses;
}

namespace {

/// The steps that every version of a function takes, in their order.
class Instrumenter {
public:
  /// \p F is \p Original or a copy of it.
  Instrumenter(Function &F, const Function &Original, bool IsLean,
               BoundsContext &Context)
      : F(F), Context(Context), IsLean(IsLean),
        Escaping(findEscapingUses(F, Context)),
        Pointers(F, Original, Context, IsLean) {}

  /// Finds the accesses and their bounds, and keeps those that may fail.
  void collect(Coverage &Count) {
    recordEscapes(Escaping, Pointers, Context.Runtime);
    redirectHeapCalls(F, Pointers.caller(), Context);
    Checks = findChecks(F, Pointers, Context, Count);
    Pointers.passBoundsOn();
    // The init check names the launches that were given a buffer, even those
    // that ignored it.
    for (Argument &Parameter : F.args())
      if (Context.Facts.CheckInit && Parameter.getType()->isPointerTy() &&
          asParameterWord(&Parameter))
        Pointers.boundsOf(&Parameter);

    decomposeAll();
    dropRedundantPlaceholders();
    size_t Before = Checks.size();
    erase_if(Checks, [&](const CheckedAccess &C) { return cannotFail(C); });
    Count.Proved += Before - Checks.size();
    Count.Checked = Checks.size();
    Count.AtLaunch = count_if(Checks, isProvedAtLaunch);
  }

  void watchTails() {
    if (Context.Optimized && !IsLean && !Context.Facts.IsGenerated)
      cucheck::watchTails(F, Checks, Pointers, *Analyses, Context.Runtime);
  }

  /// Makes each failure with certain bounds the end of the kernel.
  void makeFatal() {
    for (CheckedAccess &C : Checks) {
      // A lean kernel has no other version that could run the user's code when
      // an error in that is suppressed.
      C.IsFatal = hasCertainBounds(C) && (!IsLean || C.Object.Variable ||
                                          !isUsersCode(*C.I, Context.Facts));
      if (C.IsFatal && !C.isRelative())
        Pointers.markSlots(C.Pointer, abi::KernelSlot::MustBeCertain);
    }
  }

  /// Emits the tests and their slow paths.
  CheckedFunction emit() {
    CheckedFunction Result{&F, Pointers.caller().Launch, Pointers.takeSlots()};
    Result.HasCertainChecks = any_of(Checks, hasCertainBounds);
    Result.NumUnproved = Checks.size() - count_if(Checks, isProvedAtLaunch);
    Result.IsLean = IsLean;
    LLVM_DEBUG(for (const CheckedAccess &C : Checks) dbgs()
               << F.getName() << (C.IsFatal ? ": fatal check:" : ": check:")
               << *C.I << '\n');
    // A fatal check has no copy, and takes about half as long to assemble.
    size_t NumFatal = count_if(Checks, std::mem_fn(&CheckedAccess::IsFatal));
    bool IsBatched = Checks.size() - NumFatal / 2 > MaxCopiedChecks;
    for (CheckedAccess &C : Checks)
      C.Site = emitSite(C, /*MayChoose=*/!IsBatched, Context);
    if (!IsBatched && mayRearrange() && !mustStayConverged(F))
      versionLoops(Checks, evolution(), Analyses->getResult<LoopAnalysis>(F),
                   Analyses->getResult<DominatorTreeAnalysis>(F));
    if (IsBatched)
      emitBatchedGuards(group(Grouping::Batched), Pointers.caller(), Context);
    else
      emitGuards(group(Grouping::Copied), Pointers.caller(), Context);
    removeBoundsPlaceholders(F);
    Context.Variables.separateLocals();
    return Result;
  }

  SmallVector<CheckedAccess, 0> Checks;

private:
  void decomposeAll() {
    Analyses = &Context.Passes.fresh();
    for (CheckedAccess &C : Checks)
      decompose(C, evolution());
  }

  ScalarEvolution &evolution() const {
    return Analyses->getResult<ScalarEvolutionAnalysis>(F);
  }

  /// Drops the placeholders that say no more than the check of their access.
  void dropRedundantPlaceholders() {
    DenseSet<std::tuple<Instruction *, Value *, Value *, int32_t>> Plain;
    auto KeyOf = [](const CheckedAccess &C) {
      return std::tuple(C.I, C.Object.Origin, C.Object.Length, C.Flags);
    };
    for (const CheckedAccess &C : Checks)
      if (!C.isRelative())
        Plain.insert(KeyOf(C));
    erase_if(Checks, [&](const CheckedAccess &C) {
      return C.isRelative() && Plain.contains(KeyOf(C));
    });
  }

  bool cannotFail(const CheckedAccess &C) const {
    // Plain checks trust no analysis. They spare only constant offsets, since
    // the stores that fill in a frame record come too early to be checked.
    if (Context.Facts.HasPlainChecks && !isa<SCEVConstant>(C.Offset))
      return false;
    return C.Verdict == Proved::Always || isProvedSafe(C, evolution());
  }

  bool mayRearrange() const {
    return Context.Optimized && !Context.Facts.HasPlainChecks;
  }

  SmallVector<Segment, 0> group(Grouping Kind) {
    scheduleLoads(F, Checks, Pointers.caller().Launch, mayRearrange());
    splitLongBlocks(F);
    decomposeAll();
    auto Segments =
        formSegments(Checks, evolution(),
                     Context.Facts.HasPlainChecks ? Grouping::None : Kind);
    Context.Passes.fresh();
    return Segments;
  }

  Function &F;
  BoundsContext &Context;
  bool IsLean;
  /// These are found before Provenance adds instructions.
  SmallVector<Use *> Escaping;
  Provenance Pointers;
  FunctionAnalysisManager *Analyses = nullptr;
};

} // namespace

CheckedFunction instrumentFunction(Function &F, BoundsContext &Context) {
  bool IsLean = shouldBeLean(F, Context);
  Coverage Count;
  Instrumenter Steps(F, F, IsLean, Context);
  Steps.collect(Count);
  if (IsLean)
    Steps.makeFatal();
  CheckedFunction Result = Steps.emit();
  Context.Counts[&F].add(Count);
  NumChecked += Count.Checked;
  NumProved += Count.Proved;
  NumUnchecked += Count.Unchecked.size();
  return Result;
}

CheckedFunction instrumentFastCopy(Function &Copy,
                                   const CheckedFunction &General,
                                   BoundsContext &Context) {
  Coverage AlreadyCounted;
  Instrumenter Steps(Copy, *General.F, General.IsLean, Context);
  Steps.collect(AlreadyCounted);
  Steps.watchTails();
  erase_if(Steps.Checks, isProvedAtLaunch);
  Steps.makeFatal();
  return Steps.emit();
}

} // namespace cucheck

// The bounds check: each access is tested against the object that its pointer
// comes from.
//
//   store float %v, ptr %p
// becomes, with %lo and %length found once for the root of %p,
//   if (%p - %lo < %length - 3 || __cucheck_check(...))
//     store float %v, ptr %p

#include "device/checks/Checks.h"
#include "device/checks/bounds/Bounds.h"
#include "device/checks/bounds/early/Early.h"
#include "device/core/Check.h"
#include "device/core/Debug.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/CallSummary.h"
#include "device/model/Effects.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

#define DEBUG_TYPE "bounds"

using namespace llvm;

namespace cucheck {

STATISTIC(NumFastClones, "Kernels that have a fast clone");

/// Has each failing assert leave its file and line in the mailbox, so that the
/// host can name the one that stopped a kernel.
static void recordAsserts(Module &M, DeviceRuntime &Runtime) {
  // __assertfail(message, file, line, function, size of a character)
  Function *Fail = M.getFunction("__assertfail");
  if (!Fail || Fail->arg_size() != 5)
    return;
  for (User *U : Fail->users())
    if (auto *Call = dyn_cast<CallInst>(U);
        Call && Call->getCalledFunction() == Fail) {
      IRBuilder<> B(Call);
      Runtime.call(B, "assert",
                   {Call->getArgOperand(1), Call->getArgOperand(2)});
    }
}

/// LLVM cannot count the trips of a loop that has a call which may not return.
static void letPureAssemblyReturn(Function &F) {
  for (Instruction &I : instructions(F))
    if (isPureAssembly(I))
      cast<CallInst>(I).addFnAttr(Attribute::WillReturn);
}

namespace {

class BoundsCheck : public DeviceCheck {
public:
  explicit BoundsCheck(CheckList &Checks)
      : Checks(Checks), Facts(Checks.Facts) {}

  void prepare(Module &M) override {
    prepareForOptimizer(M, Facts);
    if (Checks.Optimized)
      for (Function &F : M)
        beforeLifting(F, nullptr);
  }

  void beforeLifting(Function &F, SlotFilter Stays) override {
    markArrayAccesses(F, Facts, Checks.Passes, Stays);
  }

  bool update(Function &F, Stage When,
              FunctionAnalysisManager &Analyses) override {
    bool Changed = false;
    switch (When) {
    case Stage::BeforeCombining:
      pinLoads(F, Facts);
      if (!isLibraryFunction(F, Facts))
        letLoopsMissTheirEnds(F);
      return true;
    case Stage::AfterInlining:
      Changed = markArrayAccesses(F, Facts, Checks.Passes, nullptr);
      Changed |= pinLoads(F, Facts);
      Lines.observe(F);
      return Changed;
    case Stage::AfterCombining:
      Lines.observe(F);
      Changed = removePins(F, /*OnlyLoose=*/true);
      return removeSafePlaceholders(F) || Changed;
    case Stage::BeforeUnrolling:
      Lines.observe(F);
      return proveOnce(F, Analyses);
    case Stage::AfterOptimizer:
      Lines.restore(F);
      removePins(F, /*OnlyLoose=*/false);
      return true;
    }
    llvm_unreachable("no such stage");
  }

  void normalize(DeviceContext &Common) override {
    Module &M = Common.M;
    Context = std::make_unique<BoundsContext>(Common, Lines);
    Lines.releaseInstructions();
    releaseSharedVariables(M, Facts);
    promoteIndirectCalls(functionsToCheck(M));
    for (Function *F : functionsToCheck(M)) {
      EliminateUnreachableBlocks(*F);
      markRemainingMembers(*F, Facts);
      letPureAssemblyReturn(*F);
      if (Checks.Optimized)
        Checks.Passes.run("loop-simplify,lcssa", *F);
    }
    Context->Bounded.create(functionsToCheck(M), Facts);
  }

  void analyze(DeviceContext &Common) override {
    Context->Variables.analyze(Common.M);
    for (Function *F : functionsToCheck(Common.M)) {
      if (!Checks.Optimized)
        proveOnce(*F, Checks.Passes.fresh());
      if (waitsForOtherBlocks(*F, Facts))
        Waiting.insert(F);
    }
  }

  void instrument(FunctionVersion &Version, DeviceContext &) override {
    Function &F = Version.F;
    if (!isKernel(F)) {
      Version.Launch = instrumentFunction(F, *Context).Launch;
      return;
    }
    auto &[General, Fast] = Kernels[&Version.Original];
    if (&F != &Version.Original) {
      Fast = instrumentFastCopy(F, General, *Context);
      describe(Fast, Version);
      ++NumFastClones;
      return;
    }
    ValueToValueMapTy Copies;
    Function *Copy = CloneFunction(&F, Copies);
    Copies.clear();
    General = instrumentFunction(F, *Context);
    describe(General, Version);
    if (deservesFastClone(General, Facts))
      Version.Next = Copy;
    else
      Copy->eraseFromParent();
  }

  void publish(Function &Kernel, DeviceContext &Common) override {
    auto &[General, Fast] = Kernels[&Kernel];
    bool Waits = any_of(summarizeCalls(Kernel).Functions,
                        [&](Function *F) { return Waiting.contains(F); });
    publishKernel(General, Fast, Proofs[Kernel.getName()], Waits,
                  coverageOf(Kernel, Common.Counts), Facts);
  }

  void finish(DeviceContext &Common) override {
    limitClones(Common.M, Facts);
    Context->Bounded.publish();
    recordAsserts(Common.M, Common.Runtime);
    Context->Variables.defineGlobals(Common.M);
  }

private:
  static void describe(const CheckedFunction &Kernel,
                       FunctionVersion &Version) {
    Version.Launch = Kernel.Launch;
    for (const Slot &S : Kernel.Slots)
      Version.Slots.emplace_back(S.Where, S.Lookup);
  }

  bool proveOnce(Function &F, FunctionAnalysisManager &Analyses) {
    if (!isKernel(F) || Facts.HasPlainChecks || Proofs.contains(F.getName()))
      return false;
    Proofs[F.getName()] = prove(F, Analyses, Facts);
    return true;
  }

  CheckList &Checks;
  const SourceFacts &Facts;
  SourceLines Lines;
  /// By the kernel's name, which outlasts the optimiser.
  StringMap<Proof> Proofs;
  std::unique_ptr<BoundsContext> Context;
  SmallPtrSet<const Function *, 8> Waiting;
  /// Each kernel, and the copy that becomes its fast clone if it has one.
  DenseMap<const Function *, std::pair<CheckedFunction, CheckedFunction>>
      Kernels;
};

} // namespace

void addBoundsCheck(CheckList &Checks) { Checks.get<BoundsCheck>(); }

} // namespace cucheck

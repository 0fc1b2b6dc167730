#include "device/core/Requirements.h"

#include "device/core/Convergence.h"
#include "device/core/Emit.h"
#include "device/core/Flatten.h"
#include "device/model/CallSummary.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral RequireName = "__cucheck_require";

static SmallVector<CallInst *> requirementsOf(Function &F) {
  SmallVector<CallInst *> Found;
  if (Function *Require = F.getParent()->getFunction(RequireName))
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && Call->getCalledOperand() == Require)
        Found.push_back(Call);
  return Found;
}

bool Requirements::appliesTo(const Function &F) const {
  return F.getSubprogram() && authorOf(F, Checks.Facts) != Author::Algorithm;
}

void Requirements::require(IRBuilder<> &B, Value *Holds,
                           const Finding &Otherwise) {
  Function &F = *B.GetInsertBlock()->getParent();
  FunctionCallee Require = F.getParent()->getOrInsertFunction(
      RequireName, B.getVoidTy(), B.getInt1Ty(), B.getInt32Ty());
  // It lacks willreturn, which is what stops the optimiser's conclusions.
  auto &Declared = *cast<Function>(Require.getCallee());
  Declared.setOnlyAccessesInaccessibleMemory();
  Declared.setDoesNotThrow();
  B.CreateCall(Require, {Holds, B.getInt32(Findings.size())})->setCannotMerge();
  Findings.push_back(Otherwise);
  // A report needs the line of the user's that called the helper.
  inlineWhenUnoptimized(F, [&](const Function &Each) {
    return authorOf(Each, Checks.Facts) == Author::Helper;
  });
}

bool Requirements::update(Function &F, Stage When, FunctionAnalysisManager &) {
  if (When != Stage::AfterCombining && When != Stage::AfterOptimizer)
    return false;
  bool Changed = false;
  for (CallInst *Call : requirementsOf(F))
    if (auto *Holds = dyn_cast<Constant>(Call->getArgOperand(0));
        (Holds && !Holds->isNullValue()) ||
        authorOf(*Call, Checks.Facts) == Author::Algorithm) {
      Call->eraseFromParent();
      Changed = true;
    }
  return Changed;
}

static bool isCalledByAlgorithm(const Instruction &I,
                                const SourceFacts &Facts) {
  return comesFrom(I, {Library::Cub, Library::Thrust}, Facts);
}

// An algorithm whose threads cooperate, such as a scan or a sort, works on
// whole tiles. It calls the user's functor on the padding too, and discards the
// result. One that treats each element by itself, such as for_each, never
// synchronises.
void Requirements::analyze(DeviceContext &Context) {
  auto Synchronises = [](Function *F) {
    return any_of(instructions(F),
                  [](Instruction &I) { return syncOf(I) != Sync::None; });
  };
  for (Function &Kernel : Context.M)
    if (isKernel(Kernel))
      if (CallSummary Calls = summarizeCalls(Kernel);
          any_of(Calls.Functions, Synchronises))
        Cooperative.insert_range(Calls.Functions);
  for (const Function *F : Cooperative)
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getCalledFunction() &&
          isCalledByAlgorithm(I, Context.Facts))
        Functors.insert_range(
            summarizeCalls(*Call->getCalledFunction()).Functions);
}

bool Requirements::deservesTest(Instruction &Call, FunctionVersion &Version,
                                DeviceContext &Context) const {
  const Function *Original = &Version.Original;
  bool MayBePadding =
      Functors.contains(Original) || (Cooperative.contains(Original) &&
                                      isCalledByAlgorithm(Call, Context.Facts));
  // A clone's counts are never read.
  if (MayBePadding)
    Context.Counts[&Version.F].leave(
        Call, "arithmetic that CUB or Thrust may also run on padding");
  return !MayBePadding && !Context.Exempt.cover(Call);
}

void Requirements::instrument(FunctionVersion &Version,
                              DeviceContext &Context) {
  for (CallInst *Call : requirementsOf(Version.F)) {
    if (deservesTest(*Call, Version, Context)) {
      const Finding &Found =
          Findings[cast<ConstantInt>(Call->getArgOperand(1))->getZExtValue()];
      IRBuilder<> B(Call);
      Value *Fails = B.CreateNot(B.CreateFreeze(Call->getArgOperand(0)));
      B.SetInsertPoint(insertRarePath(Fails, Call->getIterator()));
      ensureLocation(B);
      Context.Runtime.call(B, "unmet",
                           {Context.Descriptors.access(*Call, 0),
                            Found.describe(Context.Descriptors),
                            Version.Launch});
    }
    Call->eraseFromParent();
  }
}

void Requirements::finish(DeviceContext &Context) {
  // What is left is in functions that another file defines.
  if (Function *Require = Context.M.getFunction(RequireName)) {
    for (User *Call : make_early_inc_range(Require->users()))
      cast<CallInst>(Call)->eraseFromParent();
    Require->eraseFromParent();
  }
}

} // namespace cucheck

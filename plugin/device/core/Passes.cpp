#include "device/core/Passes.h"

#include "common/Authors.h"
#include "device/core/Convergence.h"
#include "device/core/Debug.h"
#include "device/core/Flatten.h"
#include "device/core/Reductions.h"
#include "device/core/UniformRegisters.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck {

static cl::list<std::string>
    DebuggedChecks("cucheck-debug-only", cl::CommaSeparated,
                   cl::desc("Print the decisions of these checks"));
static cl::opt<bool> PrintsStatistics("cucheck-stats",
                                      cl::desc("Print the checks' statistics"));

bool isDebugged(StringRef Type) { return is_contained(DebuggedChecks, Type); }

SmallVector<Function *> functionsToCheck(Module &M) {
  SmallVector<Function *> Functions;
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && !isLibdevicePrivate(F))
      Functions.push_back(&F);
  return Functions;
}

static void markSource(Module &M, CheckList &Checks) {
  flatten(M, Checks);
  for (DeviceCheck &Check : Checks)
    Check.markSource(M);
}

PreservedAnalyses PrepareChecksPass::run(Module &M,
                                         ModuleAnalysisManager &) const {
  if (PrintsStatistics)
    EnableStatistics(/*DoPrintOnExit=*/false);
  Checks->Exempt.collect(M);
  for (DeviceCheck &Check : *Checks)
    Check.prepare(M);
  // Unoptimised code waits until its always_inline functions are inlined.
  if (Checks->Optimized)
    markSource(M, *Checks);
  return PreservedAnalyses::none();
}

PreservedAnalyses
UpdateChecksPass::run(Function &F, FunctionAnalysisManager &Analyses) const {
  bool Changed = false;
  for (DeviceCheck &Check : *Checks)
    Changed |= Check.update(F, When, Analyses);
  if (!Changed)
    return PreservedAnalyses::all();
  return When == Stage::AfterCombining || When == Stage::BeforeUnrolling
             ? PreservedAnalyses::allInSet<CFGAnalyses>()
             : PreservedAnalyses::none();
}

/// A check reads and writes memory, and may stop the kernel.
static void dropInferredAttributes(Function &F) {
  AttributeMask Mask;
  for (auto Kind : {Attribute::Memory, Attribute::NoSync, Attribute::WillReturn,
                    Attribute::Speculatable})
    Mask.addAttribute(Kind);
  F.removeFnAttrs(Mask);
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Call->removeFnAttrs(Mask);
}

/// Brings the code into the form that the checks are placed in.
static void normalize(DeviceContext &Context, CheckList &Checks) {
  Module &M = Context.M;
  for (Function *F : functionsToCheck(M)) {
    for (DeviceCheck &Check : Checks)
      Check.update(*F, Stage::AfterOptimizer, Context.Passes.fresh());
    // Only unreachable code can define a value in terms of itself.
    EliminateUnreachableBlocks(*F);
    fuseMultiplyAdds(*F, Context.Passes, Context.Optimized);
  }
  if (!Context.Optimized)
    markSource(M, Checks);
  for (DeviceCheck &Check : Checks)
    Check.normalize(Context);
  for (Function *F : functionsToCheck(M))
    dropInferredAttributes(*F);
  if (!Context.Facts.IsForCpu)
    markConvergentFunctions(M, Context.Facts);
}

static void instrument(Function &Original, DeviceContext &Context,
                       CheckList &Checks) {
  for (Function *F = &Original; F;) {
    FunctionVersion Version{
        *F, Original, ConstantInt::get(Type::getInt32Ty(F->getContext()), 0)};
    for (DeviceCheck &Check : Checks)
      Check.instrument(Version, Context);
    for (DeviceCheck &Check : Checks)
      Check.finishFunction();
    F = Version.Next;
  }
}

PreservedAnalyses InstrumentPass::run(Module &M,
                                      ModuleAnalysisManager &) const {
  const SourceFacts &Facts = Checks->Facts;
  DeviceRuntime Runtime(M, mainRuntimeBitcode());
  DescriptorPool Descriptors(M, Facts);
  CoverageMap Counts;
  DeviceContext Context{M,
                        Facts,
                        Checks->Optimized,
                        Checks->Passes,
                        Checks->Exempt,
                        Runtime,
                        Descriptors,
                        Counts};

  normalize(Context, *Checks);
  // With a call anywhere in a kernel, ptxas waits for each wgmma by itself.
  if (Facts.IsGenerated || any_of(M, [](Function &F) {
        return any_of(instructions(F), [](Instruction &I) {
          return isPtx(I) && effectsOf(I).IsWarpGroupMma;
        });
      }))
    Runtime.allowInlining("stop");
  for (DeviceCheck &Check : *Checks)
    Check.analyze(Context);
  SmallVector<Function *> Functions = functionsToCheck(M);
  for (Function *F : Functions)
    instrument(*F, Context, *Checks);
  reportCoverage(Functions, Counts, Facts);
  for (Function *F : Functions)
    if (isKernel(*F))
      for (DeviceCheck &Check : *Checks)
        Check.publish(*F, Context);

  for (Function *F : functionsToCheck(M))
    Context.Passes.run("dce", *F);
  bool IsTunedForGpu = Context.Optimized && !Facts.IsForCpu;
  if (IsTunedForGpu)
    for_each(M, spellOutReductions);
  for (DeviceCheck &Check : *Checks)
    Check.finish(Context);
  Runtime.link(Context.Optimized);
  // These run rarely, and must not cost each kernel their registers. But in
  // code that is linked, no kernel's limit would then hold for them.
  if (Context.Optimized && !Facts.IsRelocatable && !Facts.IsLoadedModule &&
      none_of(M, [](Function &F) { return F.hasFnAttribute(CallsDirectly); }))
    Runtime.callThroughPointers({"check", "check_all", "unmet"});
  if (IsTunedForGpu)
    for_each(M, convertSharedAddressesByLane);
  for_each(M, keepActiveMasksByLane);
  Descriptors.finish();
  if (PrintsStatistics)
    PrintStatistics(errs());
  return PreservedAnalyses::none();
}

void addStandalonePasses(ModulePassManager &Passes,
                         const std::shared_ptr<CheckList> &Checks) {
  Passes.addPass(PrepareChecksPass{{}, Checks});
  if (Checks->Optimized)
    Passes.addPass(createModuleToFunctionPassAdaptor(
        UpdateChecksPass{{}, Checks, Stage::BeforeUnrolling}));
  Passes.addPass(InstrumentPass{{}, Checks});
}

} // namespace cucheck

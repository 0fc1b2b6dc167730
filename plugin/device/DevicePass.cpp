// For each function: find the accesses, give their pointers bounds, drop the
// checks that cannot fail, and guard the rest.

#include "device/DevicePass.h"

#include "common/Annotations.h"
#include "common/Locations.h"
#include "common/Speculation.h"
#include "device/Asserts.h"
#include "device/Clones.h"
#include "device/Convergence.h"
#include "device/Escapes.h"
#include "device/Flatten.h"
#include "device/Fusion.h"
#include "device/Guards.h"
#include "device/Loops.h"
#include "device/Placement.h"
#include "device/Reach.h"
#include "device/Residency.h"
#include "device/Schedule.h"
#include "device/Variables.h"
#include "device/early/EarlyChecks.h"
#include "device/early/LoopExits.h"
#include "device/early/Markers.h"
#include "device/early/PinnedLoads.h"
#include "device/early/Preparation.h"
#include "device/shadow/ShadowPass.h"
#include "device/trace/Tracing.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cucheck {

static SmallVector<Function *> functionsToCheck(Module &M) {
  SmallVector<Function *> Functions;
  for (Function &F : M)
    // CUDA's maths library touches only its own tables and out-parameters.
    if (!F.isDeclarationForLinker() && !F.getName().starts_with("__internal_"))
      Functions.push_back(&F);
  return Functions;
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

/// Whether the host can vouch for the bounds of \p C at launch.
static bool hasCertainBounds(const Check &C) {
  return C.isMarker() || all_of(findRoots(C.Pointer), [](Value *Root) {
           return asVariable(*Root) || asParameterWord(Root);
         });
}

/// Drops the markers that say no more than the check of their access.
static void dropRedundantMarkers(SmallVectorImpl<Check> &Checks) {
  DenseSet<std::tuple<Instruction *, Value *, Value *, int32_t>> Plain;
  auto KeyOf = [](const Check &C) {
    return std::tuple(C.I, C.Object.Origin, C.Object.Length, C.Flags);
  };
  for (const Check &C : Checks)
    if (!C.isMarker())
      Plain.insert(KeyOf(C));
  erase_if(Checks, [&](const Check &C) {
    return C.isMarker() && Plain.contains(KeyOf(C));
  });
}

static ScalarEvolution &decomposeAll(Function &F, MutableArrayRef<Check> Checks,
                                     FunctionAnalysisManager &Analyses) {
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  for (Check &C : Checks)
    decompose(C, Evolution);
  return Evolution;
}

/// Whether \p F is a kernel of CUB's or Thrust's that is so large that checks
/// which can resume would take many times as long to compile, and to run.
static bool shouldBeLean(Function &F, const DeviceContext &Context) {
  constexpr int MaxAccesses = 64;
  return Context.Optimized && isKernel(F) &&
         (F.getName().starts_with("_ZN3cub") ||
          F.getName().starts_with("_ZN6thrust")) &&
         count_if(instructions(F),
                  IsaPred<LoadInst, StoreInst, AtomicRMWInst>) > MaxAccesses;
}

/// Whether \p C is of a library's code in shared memory of its own.
static bool isLibrarysOwn(const Check &C, const SourceFacts &Facts) {
  auto *Global = dyn_cast_or_null<GlobalVariable>(C.Object.Variable);
  return Global && Global->getAddressSpace() == SharedSpace &&
         !variableFacts(*Global, Facts) && !isUsersCode(*C.I, Facts);
}

/// If \p General is given, \p F is a copy of what that kernel was before it got
/// its checks, and is fit only to become its fast clone.
static CheckedFunction
instrumentFunction(Function &F, DeviceContext &Context,
                   const CheckedFunction *General = nullptr) {
  bool IsFast = General != nullptr;
  const Function &Original = IsFast ? *General->F : F;
  bool IsPlain = Context.Facts.HasPlainChecks;
  CheckedFunction Result;
  Result.IsLean = IsFast ? General->IsLean : shouldBeLean(F, Context);
  Result.IsTiny = Context.Optimized && isTiny(F);
  SmallVector<Use *> Escaping = findEscapingUses(F, Context);
  Provenance Pointers(F, Original, Context, Result.IsLean);
  recordEscapes(Escaping, Pointers, Context.Runtime);
  redirectHeapCalls(F, Pointers.caller(), Context);
  SmallVector<Check, 0> Checks = findChecks(F, Pointers, Context, Result.Count);
  Pointers.passBoundsOn();
  // A buffer that was never written is traced to launches that ignored it too.
  for (Argument &Parameter : F.args())
    if (Context.Facts.CheckInit && Parameter.getType()->isPointerTy() &&
        asParameterWord(&Parameter))
      Pointers.boundsOf(&Parameter);

  FunctionAnalysisManager &Analyses = Context.Passes.fresh();
  ScalarEvolution &Evolution = decomposeAll(F, Checks, Analyses);
  dropRedundantMarkers(Checks);
  size_t Before = Checks.size();
  erase_if(Checks, [&](Check &C) {
    // The stores that fill in a frame come too early to be checked.
    if (IsPlain && !isa<SCEVConstant>(C.Offset))
      return false;
    return C.Verdict == Proved::Always || isProvedSafe(C, Evolution);
  });
  auto IsClaimed = [](const Check &C) {
    return C.Verdict == Proved::AtLaunch && hasCertainBounds(C);
  };
  Result.Count.Proved = Before - Checks.size();
  erase_if(Checks, [&](const Check &C) {
    bool Skipped = Result.IsLean && isLibrarysOwn(C, Context.Facts);
    if (Skipped)
      Result.Count.leave(*C.I, "a library's own shared memory");
    return Skipped;
  });
  Result.Count.Checked = Checks.size();
  Result.Count.Claimed = count_if(Checks, IsClaimed);
  if (IsFast)
    erase_if(Checks, IsClaimed);
  bool IsLarge = Checks.size() > MaxCopiedChecks;

  for (Check &C : Checks) {
    C.Site = emitSite(C, /*MayChoose=*/!IsLarge, Context);
    bool IsCertain = hasCertainBounds(C);
    // The host cannot tell at launch whether the user's code is suppressed.
    C.IsFatal =
        IsCertain &&
        (Result.IsLean ? C.Object.Variable || !isUsersCode(*C.I, Context.Facts)
                       : IsFast);
    Result.HasCertainChecks |= IsCertain;
    Result.HasFatalChecks |= IsCertain && (IsFast || Result.IsLean);
    if (C.IsFatal && !C.isMarker())
      Pointers.markSlots(C.Pointer, abi::KernelSlot::MustBeCertain);
  }
  if (Context.Optimized && !IsLarge && !IsPlain && !mustStayConverged(F))
    versionLoops(Checks, Evolution, Analyses.getResult<LoopAnalysis>(F),
                 Analyses.getResult<DominatorTreeAnalysis>(F));
  scheduleLoads(F, Checks, Context.Optimized && !IsPlain);
  Grouping Groups = IsLarge ? Grouping::Listed : Grouping::Copied;
  auto Segments =
      formSegments(Checks, decomposeAll(F, Checks, Context.Passes.fresh()),
                   IsPlain ? Grouping::None : Groups);
  Context.Passes.fresh();
  if (IsLarge)
    emitBatchedGuards(Segments, Pointers.caller(), Context);
  else
    emitGuards(Segments, Pointers.caller(), Context.Runtime);
  removeStandIns(F);
  Context.Variables.padLocals();
  if (Context.Shadows)
    Context.Shadows->emit(F, Original, Pointers.caller().Launch);

  Result.F = &F;
  Result.Launch = Pointers.caller().Launch;
  Result.Slots = Pointers.takeSlots();
  return Result;
}

/// Brings the code into the form that the checks are placed in.
static void normalize(Module &M, DeviceContext &Context) {
  for (Function *F : functionsToCheck(M)) {
    // Only unreachable code can define a value by itself.
    EliminateUnreachableBlocks(*F);
    fuseMultiplyAdds(*F, Context.Passes, Context.Optimized);
  }
  if (!Context.Optimized && needsShadows(Context.Facts))
    noteAccesses(M, Context.Facts, Context.Passes, Context.Exempt, false);
  else if (!Context.Optimized)
    flatten(M, Context.Facts, Context.Passes);
  promoteIndirectCalls(functionsToCheck(M));
  for (Function *F : functionsToCheck(M)) {
    EliminateUnreachableBlocks(*F);
    markRemainingMembers(*F, Context.Facts);
    if (Context.Optimized)
      Context.Passes.run("loop-simplify,lcssa", *F);
  }
  Context.Bounded.create(functionsToCheck(M), Context.Facts.IsRelocatable);
  for (Function *F : functionsToCheck(M))
    dropInferredAttributes(*F);
  Context.Variables.survey(M);
}

/// Returns whether it did: a kernel is proved only once.
static bool proveKernel(Function &F, FunctionAnalysisManager &Analyses,
                        DevicePipeline &Whole) {
  if (!isKernel(F) || Whole.Facts.HasPlainChecks ||
      Whole.Proofs.contains(F.getName()))
    return false;
  Whole.Proofs[F.getName()] = prove(F, Analyses);
  return true;
}

/// Returns \p Kernel with its checks, and its fast clone if it deserves one.
static std::pair<CheckedFunction, CheckedFunction>
instrumentKernel(Function &Kernel, DeviceContext &Context) {
  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(&Kernel, Copies);
  Copies.clear();
  CheckedFunction General = instrumentFunction(Kernel, Context);
  // A compact kernel has no other clone.
  if (deservesFastClone(General) &&
      (General.IsLean || !Context.Facts.HasPlainChecks))
    return {General, instrumentFunction(*Copy, Context, &General)};
  Copy->eraseFromParent();
  return {General, {}};
}

DevicePasses::DevicePasses(const SourceFacts &Facts, PassBuilder &Builder)
    : Whole(std::make_unique<DevicePipeline>(Facts, Builder)) {}

DevicePasses::~DevicePasses() = default;

void DevicePasses::prepare(Module &M, bool Optimized) {
  prepareForOptimizer(M, Whole->Facts);
  Whole->Exempt.collect(M);
  if (Optimized)
    for (Function &F : M)
      markAccesses(F, Whole->Facts, Whole->Passes);
  if (Optimized && needsShadows(Whole->Facts))
    noteAccesses(M, Whole->Facts, Whole->Passes, Whole->Exempt, true);
  if (Optimized && Whole->Facts.CheckRace)
    markSourceLoads(M);
}

void DevicePasses::beforeCombining(Module &M) {
  for (Function &F : M) {
    pinLoads(F, Whole->Facts);
    if (!isLibraryFunction(F, Whole->Facts))
      letLoopsMissTheirEnds(F);
  }
}

bool DevicePasses::afterInlining(Function &F) {
  bool Changed = markAccesses(F, Whole->Facts, Whole->Passes);
  Changed |= pinLoads(F, Whole->Facts);
  Whole->follow(F);
  return Changed;
}

bool DevicePasses::afterCombining(Function &F) {
  Whole->follow(F);
  bool Changed = needsShadows(Whole->Facts) && removeLocalNotes(F);
  Changed |= removeLoosePins(F);
  return removeSettledMarkers(F) || Changed;
}

bool DevicePasses::beforeUnrolling(Function &F,
                                   FunctionAnalysisManager &Analyses) {
  Whole->follow(F);
  return proveKernel(F, Analyses, *Whole);
}

void DevicePasses::instrument(Module &M, bool Optimized) {
  for (Function &F : M)
    Whole->Lines.update(F);
  Whole->Lines.forget();
  for_each(M, removePins);
  releaseSharedVariables(M, Whole->Facts);
  DeviceContext Context(M, *Whole, Optimized);
  normalize(M, Context);
  if (!Context.Facts.IsForCpu)
    markConvergentFunctions(M);
  std::optional<ShadowChecks> Shadows;
  if (needsShadows(Context.Facts))
    Context.Shadows = &Shadows.emplace(M, Context);

  if (!Optimized)
    for (Function *F : functionsToCheck(M))
      proveKernel(*F, Context.Passes.fresh(), *Whole);

  Survey Surveyed;
  if (Context.Facts.CheckRace)
    for (Function *F : functionsToCheck(M))
      Surveyed.add(*F, Context);

  SmallPtrSet<const Function *, 8> Waiting;
  for (Function *F : functionsToCheck(M))
    if (waitsForOtherBlocks(*F, Context.Facts))
      Waiting.insert(F);

  DenseMap<const Function *, Coverage> Counts;
  SmallVector<std::pair<CheckedFunction, CheckedFunction>, 0> Kernels;
  for (Function *F : functionsToCheck(M)) {
    if (isKernel(*F))
      Kernels.push_back(instrumentKernel(*F, Context));
    Counts[F] = isKernel(*F) ? Kernels.back().first.Count
                             : instrumentFunction(*F, Context).Count;
  }
  for (auto &[Kernel, Fast] : Kernels) {
    Coverage Total;
    for (const Function *Reached : explore(*Kernel.F).Functions) {
      Total.add(Counts.lookup(Reached));
      Kernel.Waits |= Waiting.contains(Reached);
    }
    Total.report(*Kernel.F, Context.Facts);
    publishKernel(Kernel, Fast, Whole->Proofs[Kernel.F->getName()],
                  Context.Facts);
    if (Context.Facts.CheckRace)
      addTracing(*Kernel.F, Surveyed, Context);
  }

  for (Function *F : functionsToCheck(M))
    Context.Passes.run("dce", *F);
  Context.Bounded.publish();
  recordAsserts(M, Context.Runtime);
  GlobalVariable *Globals = Context.Variables.defineGlobals(M);
  if (Shadows)
    Shadows->finish();
  Context.Runtime.link(Optimized, Context.Facts.IsRelocatable);
  Globals->setLinkage(GlobalValue::InternalLinkage);
  Globals->removeDeadConstantUsers();
  if (Globals->use_empty())
    Globals->eraseFromParent();
  Context.Descriptors.finish();
}

} // namespace cucheck

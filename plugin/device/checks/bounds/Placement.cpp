// Decides which of a function's accesses need a check, and against what.

#include "device/checks/bounds/Bounds.h"

#include "common/Locations.h"
#include "cucheck/abi/Kernels.h"
#include "device/core/TensorMaps.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/Ordering.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

/// How many instructions the optimiser may have put between a placeholder and
/// its access.
static constexpr unsigned MaxPlaceholderDistance = 32;

/// The type that \p A's memory is computed with as, or null if it is only
/// moved.
static Type *interpretation(const Access &A) {
  if (auto *Store = dyn_cast<StoreInst>(A.I)) {
    Value *Stored = Store->getValueOperand();
    auto *Fixed = dyn_cast<Constant>(Stored);
    bool Moved =
        isa<LoadInst, PHINode>(Stored) || (Fixed && Fixed->isNullValue());
    return Moved ? nullptr : Stored->getType();
  }
  bool Computes = isa<AtomicRMWInst>(A.I) ||
                  (isa<LoadInst>(A.I) && any_of(A.I->users(), [](User *U) {
                     return !isa<StoreInst, PHINode, BitCastInst>(U);
                   }));
  return Computes ? A.I->getType() : nullptr;
}

using AccessMap =
    DenseMap<std::pair<Instruction *, int32_t>, const CheckedAccess *>;

/// The check of the access that \p M stands for, if that has survived.
static const CheckedAccess *accessAfter(Instruction &At,
                                        const BoundsPlaceholder &M,
                                        const AccessMap &Accesses) {
  Instruction *I = At.getNextNode();
  for (unsigned Left = MaxPlaceholderDistance; I && Left;
       --Left, I = I->getNextNode()) {
    if (const CheckedAccess *Found = Accesses.lookup({I, M.Flags});
        Found && I->getDebugLoc() == At.getDebugLoc())
      return Found;
    if (!isBoundsPlaceholder(*I) && I->mayHaveSideEffects())
      break;
  }
  return nullptr;
}

/// A placeholder's check guards the access itself, if that is found, so that a
/// bad access is not carried out.
static SmallVector<CheckedAccess, 0>
checkPlaceholders(Function &F, ArrayRef<CheckedAccess> Plain,
                  BoundsContext &Context) {
  AccessMap Accesses;
  for (const CheckedAccess &C : Plain)
    Accesses[{C.I, C.Flags}] = &C;
  SmallVector<CheckedAccess, 0> Checks;
  for (Instruction &I : instructions(F)) {
    std::optional<BoundsPlaceholder> M = asBoundsPlaceholder(I);
    if (!M || M->isAlwaysSafe() || Context.Exempt.cover(I))
      continue;
    Bounds Object{ConstantInt::get(M->Length->getType(), 0), M->Length,
                  Context.Descriptors.origin(
                      Context.Facts.Variables[M->Variable], M->Space)};
    const CheckedAccess *Guarded = accessAfter(I, *M, Accesses);
    Checks.push_back(
        {{Guarded ? Guarded->I : &I, M->Offset, M->Size, Align(), M->Flags},
         Object});
    Checks.back().Verdict = verdictOn(I);
  }
  return Checks;
}

/// If a local array is never changed, the optimiser reads the unnamed constant
/// that it was initialised from. A report should name the local.
static bool isOfInitialValue(const CheckedAccess &C) {
  return all_of(findRoots(C.Pointer), [](Value *Root) {
    auto *Global = dyn_cast<GlobalVariable>(Root);
    return Global && Global->isConstant() && Global->hasPrivateLinkage();
  });
}

/// The check that the tensor of \p Copy has not been freed. Its coordinates may
/// be anywhere.
static CheckedAccess checkTensor(const Access &Copy, TensorMaps &Maps,
                                 DeviceRuntime &Runtime) {
  Instruction *Summary = Maps.summaryOf(Copy);
  IRBuilder<> B(Summary->getNextNode());
  B.SetCurrentDebugLocation(Summary->getDebugLoc());
  auto *Found = dyn_cast<CallInst>(Summary->getNextNode());
  if (!Found || !isLookup(*Found) || Found->getArgOperand(0) != Summary)
    Found = Runtime.call(B, "lookup_tensor", Summary);
  B.SetInsertPoint(Found->getNextNode());
  Bounds Object{B.CreateExtractValue(Found, 0), B.CreateExtractValue(Found, 1),
                B.CreateExtractValue(Found, 2)};
  Access Start{Copy.I, B.CreateIntToPtr(Object.Lo, B.getPtrTy()), Copy.Size,
               Align(), Copy.Flags == abi::Reads ? abi::Writes : abi::Reads};
  Start.Map = Copy.Map;
  return {Start, Object};
}

SmallVector<CheckedAccess, 0> findChecks(Function &F, Provenance &Pointers,
                                         BoundsContext &Context,
                                         Coverage &Count) {
  FunctionAccesses Found = findAccesses(F);
  if (Context.Facts.IsGenerated) {
    for (const Access &A : Found.Known)
      if (A.Map)
        Count.leave(*A.I, "a tensor descriptor");
    erase_if(Found.Known,
             [](const Access &A) { return isSharedPointer(*A.Pointer); });
    erase_if(Found.Opaque, [](const Instruction *I) {
      return !effectsOf(*I).HasOpaqueGlobalAccess;
    });
  }
  for (Instruction *I : Found.Opaque)
    Count.leave(*I, cast<CallBase>(I)->isInlineAsm()
                        ? "inline PTX of a form that is not understood"
                        : "an intrinsic that is not understood");
  SmallVector<CheckedAccess, 0> Plain;
  TensorMaps Maps(Context.Runtime, "tensor");
  for (Access &A : Found.Known) {
    if (A.Map && !Context.Exempt.cover(*A.I)) {
      Plain.push_back(checkTensor(A, Maps, Context.Runtime));
      Maps.widenToBox(A);
    }
    // That memory is the driver's, and CUDA's own code keeps within it.
    if (accessesGridBarrier(*A.I, A.Pointer, Context.Facts)) {
      ++Count.Proved;
      continue;
    }
    Bounds Object = Pointers.boundsAt(A.Pointer, *A.I);
    Pointers.markSlots(
        A.Pointer,
        (A.Flags & abi::Reads ? abi::KernelSlot::Reads : 0) |
            (A.Flags & abi::Writes ? abi::KernelSlot::Writes : 0),
        interpretation(A));
    if (Context.Exempt.cover(*A.I)) {
      Count.leave(*A.I, "opted out");
    } else if (!Object) {
      Count.leave(*A.I, "the object that the pointer comes from is not known");
    } else {
      Plain.push_back({A, Object});
      // The proof does not cover an access to a variable that may be out of
      // scope.
      if (Object.Length == Pointers.boundsOf(A.Pointer).Length)
        Plain.back().Verdict = verdictOn(*A.I);
    }
  }
  // A placeholder has the tighter bounds, so its check comes first.
  SmallVector<CheckedAccess, 0> Checks = checkPlaceholders(F, Plain, Context);
  DenseSet<std::pair<Instruction *, int32_t>> Marked;
  for (const CheckedAccess &C : Checks)
    Marked.insert({C.I, C.Flags});
  for (const CheckedAccess &C : Plain)
    if (!Marked.contains({C.I, C.Flags}) || !isOfInitialValue(C))
      Checks.push_back(C);
  return Checks;
}

Value *emitSite(const CheckedAccess &C, bool MayChoose,
                BoundsContext &Context) {
  auto Describe = [&](const DILocation *At) {
    return Context.Descriptors.access(
        At, C.Flags | static_cast<int32_t>(Log2(C.Alignment)));
  };
  Value *Choice =
      MayChoose && !C.isRelative() && isUsersCode(*C.I, Context.Facts)
          ? Context.Lines.emitChoice(*C.I, Describe)
          : nullptr;
  return Choice ? Choice : Describe(bestLocation(*C.I));
}

void redirectHeapCalls(Function &F, const Caller &From,
                       BoundsContext &Context) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || !Callee->isDeclaration() || Call->arg_size() != 1)
      continue;
    IRBuilder<> B(Call);
    Value *Argument = Call->getArgOperand(0);
    if (Callee->getName() == "malloc" && Argument->getType()->isIntegerTy(64) &&
        Call->getType() == B.getPtrTy())
      Call->replaceAllUsesWith(Context.Runtime.call(
          B, "malloc", {Argument, Context.Descriptors.access(I, 0)}));
    else if (Callee->getName() == "free" && Call->use_empty() &&
             Argument->getType()->isPointerTy())
      Context.Runtime.call(B, "free",
                           {addressOf(B, Argument),
                            Context.Descriptors.access(I, abi::Frees),
                            From.Launch, From.Scope});
    else
      continue;
    Call->eraseFromParent();
  }
}

} // namespace cucheck

#include "device/Placement.h"

#include "common/Locations.h"
#include "device/early/Markers.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

/// How far a marker's access may have drifted from it.
static constexpr unsigned MaxMarkerDistance = 32;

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

using AccessMap = DenseMap<std::pair<Instruction *, int32_t>, const Check *>;

/// The check of the access that \p M stands for, if that has survived.
static const Check *accessAfter(Instruction &At, const Marker &M,
                                const AccessMap &Accesses) {
  Instruction *I = At.getNextNode();
  for (unsigned Left = MaxMarkerDistance; I && Left;
       --Left, I = I->getNextNode()) {
    if (const Check *Found = Accesses.lookup({I, M.Flags});
        Found && I->getDebugLoc() == At.getDebugLoc())
      return Found;
    if (!isMarker(*I) && I->mayHaveSideEffects())
      break;
  }
  return nullptr;
}

/// A marker guards its access if it can, so that a bad one is not carried out.
static SmallVector<Check, 0> checkMarkers(Function &F, ArrayRef<Check> Plain,
                                          DeviceContext &Context) {
  AccessMap Accesses;
  for (const Check &C : Plain)
    Accesses[{C.I, C.Flags}] = &C;
  SmallVector<Check, 0> Checks;
  for (Instruction &I : instructions(F)) {
    std::optional<Marker> M = asMarker(I);
    if (!M || M->isSettled() || Context.Exempt.cover(I))
      continue;
    Bounds Object{ConstantInt::get(M->Length->getType(), 0), M->Length,
                  Context.Descriptors.origin(
                      Context.Facts.Variables[M->Variable], M->Space)};
    const Check *Guarded = accessAfter(I, *M, Accesses);
    Checks.push_back(
        {{Guarded ? Guarded->I : &I, M->Offset, M->Size, Align(), M->Flags},
         Object});
    Checks.back().Verdict = verdictOn(I);
  }
  return Checks;
}

/// The optimiser has a local that is never changed read from the nameless
/// constant that it was initialised with.
static bool isOfInitialValue(const Check &C) {
  return all_of(findRoots(C.Pointer), [](Value *Root) {
    auto *Global = dyn_cast<GlobalVariable>(Root);
    return Global && Global->isConstant() && Global->hasPrivateLinkage();
  });
}

SmallVector<Check, 0> findChecks(Function &F, Provenance &Pointers,
                                 DeviceContext &Context, Coverage &Count) {
  FunctionAccesses Found = findAccesses(F);
  for (Instruction *I : Found.Unknown)
    Count.leave(*I, cast<CallBase>(I)->isInlineAsm()
                        ? "inline PTX of a form that is not understood"
                        : "an intrinsic that is not understood");
  SmallVector<Check, 0> Plain;
  for (const Access &A : Found.Known) {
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
      // A proof is about a variable's size, not about its scope.
      if (Object.Length == Pointers.boundsOf(A.Pointer).Length)
        Plain.back().Verdict = verdictOn(*A.I);
    }
  }
  // A marker is the more precise of the two, and so comes first.
  SmallVector<Check, 0> Checks = checkMarkers(F, Plain, Context);
  DenseSet<std::pair<Instruction *, int32_t>> Marked;
  for (const Check &C : Checks)
    Marked.insert({C.I, C.Flags});
  for (const Check &C : Plain)
    if (!Marked.contains({C.I, C.Flags}) || !isOfInitialValue(C))
      Checks.push_back(C);
  return Checks;
}

Value *emitSite(const Check &C, bool MayChoose, DeviceContext &Context) {
  auto Describe = [&](const DILocation *At) {
    return Context.Descriptors.access(
        At, C.Flags | static_cast<int32_t>(Log2(C.Alignment)));
  };
  Value *Choice = MayChoose && !C.isMarker() && isUsersCode(*C.I, Context.Facts)
                      ? Context.Merges.emitChoice(*C.I, Describe)
                      : nullptr;
  return Choice ? Choice : Describe(bestLocation(*C.I));
}

void redirectHeapCalls(Function &F, const Caller &From,
                       DeviceContext &Context) {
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

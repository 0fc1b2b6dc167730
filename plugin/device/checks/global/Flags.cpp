// Tells the flags and locks among a function's accesses from its data.

#include "device/checks/global/GlobalRaces.h"
#include "device/checks/shadow/RacePlacement.h"
#include "device/model/Moves.h"
#include "device/model/Ordering.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// Whether \p Test holds for a use of \p Value, or of what is computed from it.
static bool flowsInto(Instruction &Value, function_ref<bool(Use &)> Test) {
  constexpr size_t MaxFollowed = 256;
  SmallSetVector<Instruction *, 16> Derived;
  Derived.insert(&Value);
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (Use &U : Derived[Next]->uses()) {
      if (asShadowPlaceholder(*U.getUser()) || isForDebugger(U))
        continue;
      if (Next == MaxFollowed || Test(U))
        return true;
      Derived.insert(cast<Instruction>(U.getUser()));
    }
  return false;
}

static bool hasEffect(Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  return By->isTerminator() || By->mayHaveSideEffects();
}

static bool isUnknownCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Call && !isa<IntrinsicInst>(I) && !isPtx(I) &&
         runtimeCallName(I).empty() && !(Callee && isLibdeviceEntry(*Callee));
}

/// Whether the value decides what the thread does, or where.
static bool steers(Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  return By->isTerminator() || U->getType()->isPointerTy() ||
         isa<GetElementPtrInst>(By) || isUnknownCall(*By);
}

static bool endsLoop(Instruction &Read, const LoopInfo &Loops) {
  return flowsInto(Read, [&](Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    const Loop *Around = Loops.getLoopFor(Read.getParent());
    return By->isTerminator() && Around && Around->contains(By) &&
           Around->isLoopExiting(By->getParent());
  });
}

static Value *constantStored(Instruction &I) {
  SmallVector<Value *, 4> Stored = storedOperands(I);
  return !Stored.empty() && isa<ConstantInt>(Stored.back()) ? Stored.back()
                                                            : nullptr;
}

Value *unlockedValue(Instruction &Attempt) {
  Effects Does = effectsOf(Attempt);
  auto *Stored = cast_or_null<Constant>(constantStored(Attempt));
  if (!Stored || (isa<CallBase>(Attempt) && !Attempt.getType()->isIntegerTy()))
    return nullptr;
  Value *Free = isa<AtomicCmpXchgInst>(Attempt) ? Attempt.getOperand(1)
                : Does.ComparesAndSwaps ? storedOperands(Attempt).front()
                : Does.Exchanges ? Constant::getNullValue(Stored->getType())
                                 : nullptr;
  return Free != Stored ? dyn_cast_or_null<ConstantInt>(Free) : nullptr;
}

/// Whether nothing that the thread reads from \p Attempt on can steer it. It
/// would then do the same if it got the lock before another thread, so the lock
/// orders nothing outside its critical sections.
static bool learnsNothingAfter(Instruction &Attempt,
                               const SmallPtrSetImpl<Instruction *> &Attempts) {
  for (BasicBlock *Block : depth_first(Attempt.getParent()))
    for (Instruction &I : *Block) {
      Effects Does = effectsOf(I);
      bool Reads = any_of(Does.Accesses, [](const MemoryOperand &A) {
        return A.Flags & abi::Reads;
      });
      if (Does.Barrier != Sync::None || Does.IsOpaque || isUnknownCall(I) ||
          (Reads && !Attempts.contains(&I) && !asParameterBytes(&I) &&
           flowsInto(I, steers)))
        return false;
    }
  return isKernel(*Attempt.getFunction());
}

namespace {

class PartFinder {
public:
  PartFinder(ArrayRef<Access> Accesses, const LoopInfo &Loops,
             const SourceFacts &Facts)
      : Parts(Accesses.size()), Accesses(Accesses), Loops(Loops), Facts(Facts) {
    for (const Access &A : Accesses)
      Objects.push_back(objectOf(A.Pointer));
    if (Accesses.empty())
      return;
    HasFence = any_of(instructions(*Accesses[0].I->getFunction()), isFence);
    for (size_t I = 0; I < Accesses.size(); ++I)
      classify(I);
    for (size_t I = 0; I < Accesses.size(); ++I)
      Parts[I].IsAtomic |= servesAsAtomic(I);
    findLocks();
  }

  SmallVector<AccessPart, 0> Parts;

private:
  /// A root, and for a member of a struct parameter its offset. All objects
  /// that are not known count as one.
  using Object = std::pair<Value *, uint64_t>;

  static Object objectOf(Value *Pointer) {
    auto Roots = findRoots(Pointer);
    if (Roots.size() != 1)
      return {};
    if (std::optional<ParameterWord> Word = asParameterWord(Roots[0]))
      return {Word->Parameter, Word->Offset};
    return {isa<GlobalVariable, AllocaInst>(Roots[0]) ? Roots[0] : nullptr, 0};
  }

  void classify(size_t I) {
    const Access &A = Accesses[I];
    Effects Does = effectsOf(*A.I);
    AccessPart &Part = Parts[I];
    Part.IsAtomic = A.Flags & abi::Atomic || Does.IsAtomic;
    Part.IsUncached = Part.IsAtomic || strengthOf(A, Loops) != Strength::Plain;
    if (spacesOf(A.Pointer).isLocal())
      return;
    Part.Observes =
        Part.IsUncached && A.Flags & abi::Reads && flowsInto(*A.I, hasEffect);
    Part.Spins = Part.Observes && endsLoop(*A.I, Loops);
    if (Part.Observes && isPoll(*A.I, Loops, HasFence)) {
      Polled.insert(Objects[I]);
      HasPollingLoad |= A.Flags == abi::Reads;
    }
    if (Part.IsAtomic && A.Flags & abi::Writes)
      Updated.insert(Objects[I]);
    if (Does.ComparesAndSwaps)
      Swapped.insert(Objects[I]);
  }

  bool servesAsAtomic(size_t I) const {
    const Access &A = Accesses[I];
    bool Reads = A.Flags == abi::Reads;
    // A compare-and-swap finds out whether the value that was read is stale.
    if (Reads && Swapped.contains(Objects[I]))
      return true;
    if (!Parts[I].IsUncached)
      return false;
    // Two parameters may point to one array of flags.
    return Polled.contains(Objects[I]) ||
           (Reads ? Updated.contains(Objects[I])
                  : HasPollingLoad && constantStored(*A.I)) ||
           authorOf(*A.I, Facts) == Author::Algorithm ||
           comesFrom(*A.I, Library::CooperativeGroups, Facts,
                     /*StopsAtUser=*/true);
  }

  void findLocks() {
    SmallPtrSet<Instruction *, 4> Attempts;
    for (size_t I = 0; I < Accesses.size(); ++I)
      if (Parts[I].Observes && unlockedValue(*Accesses[I].I))
        Attempts.insert(Accesses[I].I);
    for (size_t I = 0; I < Accesses.size(); ++I) {
      Instruction &Attempt = *Accesses[I].I;
      if (!Attempts.contains(&Attempt) || !Parts[I].Spins ||
          !learnsNothingAfter(Attempt, Attempts))
        continue;
      for (size_t J = 0; J < Accesses.size(); ++J)
        if (Objects[J] == Objects[I] && Parts[J].IsAtomic &&
            !Parts[J].Observes &&
            constantStored(*Accesses[J].I) == unlockedValue(Attempt))
          Parts[I].Locks = Parts[J].Unlocks = true;
    }
  }

  ArrayRef<Access> Accesses;
  const LoopInfo &Loops;
  const SourceFacts &Facts;
  SmallVector<Object, 0> Objects;
  DenseSet<Object> Polled, Updated, Swapped;
  bool HasFence = false, HasPollingLoad = false;
};

} // namespace

SmallVector<AccessPart, 0> findParts(ArrayRef<Access> Accesses,
                                     const LoopInfo &Loops,
                                     const SourceFacts &Facts) {
  return PartFinder(Accesses, Loops, Facts).Parts;
}

} // namespace cucheck

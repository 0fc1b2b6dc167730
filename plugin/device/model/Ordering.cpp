#include "device/model/Ordering.h"

#include "common/Locations.h"
#include "device/model/Effects.h"
#include "device/model/Moves.h"
#include "device/model/Roots.h"
#include "device/model/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static bool changesNothing(const Value *Operand) {
  const auto *Fixed = dyn_cast<Constant>(Operand);
  return Fixed && (Fixed->isNullValue() || Fixed->isAllOnesValue());
}

/// Whether the atomic update \p I may serve to read a flag. One that draws a
/// ticket, or that retries a compare-and-swap with the value found, does not.
static bool mayInspect(const Instruction &I, const LoopInfo &Loops) {
  if (I.use_empty())
    return false;
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getOperation() == AtomicRMWInst::Xchg ||
           changesNothing(Update->getValOperand());
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    const Loop *Around = Loops.getLoopFor(I.getParent());
    return !Around || Around->isLoopInvariant(Swap->getCompareOperand());
  }
  Effects Does = effectsOf(I);
  return Does.ComparesAndSwaps || Does.Exchanges ||
         any_of(cast<CallBase>(I).args(), changesNothing);
}

/// Unoptimised code calls a wrapper such as __threadfence.
static bool isOrCallsFence(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return isFence(I) || (Callee && any_of(instructions(Callee), isFence));
}

/// Whether \p I loads one address again and again, in a loop whose fence makes
/// up for the missing volatile.
static bool pollsPlainly(const Instruction &I, const LoopInfo &Loops) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  const Loop *Around = Load ? Loops.getLoopFor(I.getParent()) : nullptr;
  return Around &&
         Around->isLoopInvariant(
             Load->getPointerOperand()->stripInBoundsConstantOffsets()) &&
         any_of(Around->blocks(), [](const BasicBlock *Block) {
           return any_of(*Block, isOrCallsFence);
         });
}

Strength strengthOf(const Access &A, const LoopInfo &Loops) {
  if (A.Flags & abi::Atomic)
    return mayInspect(*A.I, Loops) ? Strength::Flag : Strength::Update;
  Effects Does = effectsOf(*A.I);
  return A.I->isVolatile() || Does.IsAtomic || Does.BypassesCache ||
                 pollsPlainly(*A.I, Loops)
             ? Strength::Flag
             : Strength::Plain;
}

MemoryScope orderingScopeOf(const Instruction &I, const SourceFacts &Facts) {
  Effects Does = effectsOf(I);
  // effectsOf takes a sequentially consistent update for one of CUDA's relaxed
  // ones. One that the user wrote with a built-in does order memory.
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
  const DILocation *At = I.getDebugLoc();
  bool IsOwn = (Update || Swap) &&
               isStrongerThanMonotonic(Update ? Update->getOrdering()
                                              : Swap->getMergedOrdering()) &&
               userLocation(At, Facts) == At;
  return IsOwn ? Does.AtomicScope : Does.Ordering;
}

bool ordersOtherBlocks(const Instruction &I, const SourceFacts &Facts) {
  return std::max(effectsOf(I).Fence, orderingScopeOf(I, Facts)) ==
         MemoryScope::Device;
}

bool endsGridSync(const Function &F, const SourceFacts &Facts) {
  const DISubprogram *Source = F.getSubprogram();
  return Source && libraryOf(*Source, Facts) == Library::CooperativeGroups &&
         is_contained({"sync_grids", "sync_grids_wait"}, Source->getName());
}

/// Whether \p V is made from the address of the grid's barrier, and constants.
static bool isOfGridBarrier(Value *V, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 10;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth == MaxDepth)
    return false;
  if (!isa<CastInst, BinaryOperator, GetElementPtrInst>(I))
    return effectsOf(*I).ReadsGridBarrier;
  return all_of(I->operand_values(), [&](Value *Operand) {
    return isa<ConstantInt>(Operand) || isOfGridBarrier(Operand, Depth + 1);
  });
}

bool accessesGridBarrier(const Instruction &I, Value *Pointer,
                         const SourceFacts &Facts) {
  return isOfGridBarrier(Pointer) && comesFrom(I, {Library::CooperativeGroups},
                                               Facts, /*StopsAtUser=*/true);
}

/// Whether \p I stores to memory other than a kernel argument's buffer. The
/// thread or its block may then load the value again and loop on it.
static bool mayComeBack(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  return Store && !all_of(findRoots(Store->getOperand(1)), [](Value *Root) {
           return asParameterWord(Root).has_value();
         });
}

bool maySpinOn(const Instruction &Read, const LoopInfo &Loops) {
  bool IsCalled = !isKernel(*Read.getFunction());
  if (!IsCalled && !Loops.getLoopFor(Read.getParent()))
    return false;
  SmallSetVector<const Instruction *, 16> Derived;
  Derived.insert(&Read);
  for (unsigned Next = 0; Next < Derived.size(); ++Next)
    for (const User *U : Derived[Next]->users()) {
      const auto *I = cast<Instruction>(U);
      bool Repeats = IsCalled || Loops.getLoopFor(I->getParent());
      if (Repeats && (I->isTerminator() || mayComeBack(*I) ||
                      (isa<CallBase>(I) && !isa<IntrinsicInst>(I))))
        return true;
      Derived.insert(I);
    }
  return false;
}

bool isWithinLaunch(const Instruction &I, const SourceFacts &Facts) {
  return comesFrom(I, {Library::Cub, Library::CooperativeGroups}, Facts,
                   /*StopsAtUser=*/true);
}

/// In inline PTX, the expected value may be any operand.
static bool isCompareAndSwap(const Instruction &I) {
  return isa<AtomicCmpXchgInst, IntrinsicInst>(I) &&
         effectsOf(I).ComparesAndSwaps;
}

/// Whether \p I leaves the memory alone unless its operand beats what is there.
static bool keepsExtreme(const Instruction &I) {
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  return Update && is_contained({AtomicRMWInst::Max, AtomicRMWInst::Min,
                                 AtomicRMWInst::UMax, AtomicRMWInst::UMin},
                                Update->getOperation());
}

/// The one of \p Atomics that runs only on one outcome of \p Test, or null.
static Instruction *guardedBy(const CmpInst &Test,
                              ArrayRef<Instruction *> Atomics,
                              const DominatorTree &Dominators) {
  for (const User *U : Test.users())
    if (const auto *Branch = dyn_cast<BranchInst>(U))
      for (const BasicBlock *Next : successors(Branch))
        for (Instruction *Atomic : Atomics)
          if (Dominators.dominates(BasicBlockEdge(Branch->getParent(), Next),
                                   Atomic->getParent()))
            return Atomic;
  return nullptr;
}

/// \p Atomics are the candidates, on the same object.
static Instruction *updateBegunBy(Instruction &Read,
                                  ArrayRef<Instruction *> Atomics,
                                  const DominatorTree &Dominators) {
  constexpr size_t MaxFollowed = 32;
  SmallVector<Instruction *> Extremes(make_filter_range(
      Atomics, [](Instruction *I) { return keepsExtreme(*I); }));
  SmallSetVector<Instruction *, 8> Copies;
  Copies.insert(&Read);
  for (size_t Next = 0; Next < std::min(Copies.size(), MaxFollowed); ++Next)
    for (Use &U : Copies[Next]->uses()) {
      auto *By = cast<Instruction>(U.getUser());
      if (isCompareAndSwap(*By) && U.getOperandNo() == 1 &&
          !isa<Constant>(By->getOperand(2)) && is_contained(Atomics, By))
        return By;
      if (auto *Test = dyn_cast<CmpInst>(By); Test && !Test->isEquality())
        if (Instruction *Guarded = guardedBy(*Test, Extremes, Dominators))
          return Guarded;
      if (isMove(U) || isa<CastInst>(By))
        Copies.insert(By);
    }
  return nullptr;
}

SmallPtrSet<Instruction *, 4>
findCompoundUpdates(ArrayRef<Access> Accesses,
                    const DominatorTree &Dominators) {
  SmallVector<std::pair<Instruction *, SmallSetVector<Value *, 4>>, 0> Atomics;
  for (const Access &A : Accesses)
    if (isCompareAndSwap(*A.I) || keepsExtreme(*A.I))
      Atomics.emplace_back(A.I, findRoots(A.Pointer));
  SmallPtrSet<Instruction *, 4> Found;
  for (const Access &A : Atomics.empty() ? ArrayRef<Access>() : Accesses) {
    auto Roots = findRoots(A.Pointer);
    SmallVector<Instruction *> OnSame;
    for (const auto &[Atomic, Its] : Atomics)
      if (Its == Roots)
        OnSame.push_back(Atomic);
    if (Instruction *Atomic = updateBegunBy(*A.I, OnSame, Dominators))
      Found.insert_range(ArrayRef{A.I, Atomic});
  }
  return Found;
}

} // namespace cucheck

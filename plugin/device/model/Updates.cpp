#include "device/model/Updates.h"

#include "device/model/Effects.h"
#include "device/model/Moves.h"
#include "device/model/Roots.h"

using namespace llvm;

namespace cucheck {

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

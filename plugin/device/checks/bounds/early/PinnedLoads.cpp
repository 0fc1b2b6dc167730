// Keeps a load where the source has it. The optimiser would move it down to
// where its value is used, which may be below the guard that came too late.
//
//   %v = load float, ptr %p
//   br i1 %inside, label %use, label %exit
// gains a call of llvm.fake.use(%v) after the load. The pins are removed before
// the checks are placed, so the backend is still free to move the load.

#include "device/checks/bounds/early/Early.h"

#include "device/model/Target.h"
#include "device/model/Variables.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// Clang's own calls of llvm.fake.use have one argument.
static bool isPin(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::fake_use &&
         Call->arg_size() == 2;
}

/// Whether something that cannot move needs \p Load before its block ends.
static bool isHeldInBlock(const LoadInst &Load) {
  constexpr unsigned MaxVisited = 256;
  SmallSetVector<const Value *, 16> Derived;
  Derived.insert(&Load);
  for (unsigned Next = 0; Next < Derived.size() && Next < MaxVisited; ++Next)
    for (const User *U : Derived[Next]->users()) {
      const auto *By = cast<Instruction>(U);
      if (By->getParent() != Load.getParent())
        continue;
      // A local array may yet be split into registers.
      if (const auto *Store = dyn_cast<StoreInst>(By);
          Store &&
          isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand())))
        continue;
      if (By->isTerminator() || By->mayHaveSideEffects() ||
          (isa<CallBase>(By) && cast<CallBase>(By)->isConvergent()))
        return true;
      if (!isa<PHINode>(By))
        Derived.insert(By);
    }
  return false;
}

/// Whether \p Load feeds a value that its own loop carries, as a sum is.
static bool isAccumulated(const LoadInst &Load) {
  constexpr unsigned MaxVisited = 16;
  SmallSetVector<const Value *, 8> Derived;
  Derived.insert(&Load);
  for (unsigned Next = 0; Next < Derived.size() && Next < MaxVisited; ++Next)
    for (const User *U : Derived[Next]->users()) {
      const auto *By = dyn_cast<BinaryOperator>(U);
      if (!By || By->getParent() != Load.getParent())
        continue;
      if (any_of(By->operands(), [&](const Value *Operand) {
            return isa<PHINode>(Operand) && is_contained(By->users(), Operand);
          }))
        return true;
      Derived.insert(By);
    }
  return false;
}

/// Locals are left out because they have placeholders. So is a constant offset
/// into a variable or a reference, which is rarely out of bounds.
static bool mayBeOutOfBounds(const LoadInst &Load) {
  const Value *Pointer = Load.getPointerOperand();
  if (isa<AllocaInst>(getUnderlyingObject(Pointer)))
    return false;
  const Value *Base = Pointer->stripInBoundsConstantOffsets();
  return !asVariable(*Base) &&
         !(isa<Argument>(Base) && !isKernel(*Load.getFunction()));
}

bool pinLoads(Function &F, const SourceFacts &Facts) {
  if (F.isDeclaration() || isLibraryFunction(F, Facts))
    return false;
  bool Any = false;
  for (Instruction &I : instructions(F)) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple() || !mayBeOutOfBounds(*Load) ||
        isAccumulated(*Load) || isHeldInBlock(*Load))
      continue;
    IRBuilder<> B(Load->getNextNode());
    B.CreateCall(
        Intrinsic::getOrInsertDeclaration(F.getParent(), Intrinsic::fake_use),
        {Load, B.getTrue()});
    Any = true;
  }
  return Any;
}

bool removePins(Function &F, bool OnlyLoose) {
  bool Any = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isPin(I))
      continue;
    auto *Load = dyn_cast<LoadInst>(I.getOperand(0)->stripPointerCasts());
    if (OnlyLoose && Load && Load->getParent() == I.getParent() &&
        mayBeOutOfBounds(*Load))
      continue;
    I.eraseFromParent();
    Any = true;
  }
  return Any;
}

} // namespace cucheck

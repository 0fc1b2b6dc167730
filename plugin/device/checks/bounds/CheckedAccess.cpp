#include "device/checks/bounds/CheckedAccess.h"

#include "device/core/Emit.h"
#include "device/model/Variables.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace cucheck {

uint64_t CheckedAccess::constantSize() const {
  auto *Constant = dyn_cast<ConstantInt>(Size);
  return Constant ? Constant->getZExtValue() : 0;
}

void decompose(CheckedAccess &C, ScalarEvolution &Evolution) {
  Type *Word = Type::getInt64Ty(C.I->getContext());
  if (C.isRelative()) {
    C.Base = nullptr;
    C.Offset = Evolution.getSCEV(C.Pointer);
    return;
  }
  C.Base = C.Pointer;
  C.Offset = Evolution.getZero(Word);
  // Scalar evolution does not look through address space casts.
  while (true) {
    const SCEV *Whole = Evolution.getSCEV(C.Base);
    const auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Whole));
    if (!Base)
      return;
    C.Base = Base->getValue();
    C.Offset = Evolution.getAddExpr(
        C.Offset, Evolution.getNoopOrSignExtend(
                      Evolution.removePointerBase(Whole), Word));
    auto *Cast = dyn_cast<AddrSpaceCastOperator>(C.Base);
    if (!Cast)
      return;
    C.Base = Cast->getPointerOperand();
  }
}

Value *alignmentWitness(const CheckedAccess &C, ScalarEvolution &Evolution) {
  if (C.Alignment == 1)
    return nullptr;
  if (Evolution.getMinTrailingZeros(C.Offset) < Log2(C.Alignment))
    return C.Pointer;
  std::optional<Variable> Info = asVariable(*C.Base);
  Align Known = Info ? Info->Alignment : Align();
  return Known >= C.Alignment ? nullptr : C.Base;
}

bool isProvedSafe(const CheckedAccess &C, ScalarEvolution &Evolution) {
  if (isa<ConstantInt>(C.Size) && !C.constantSize())
    return true;
  auto *Length = dyn_cast<ConstantInt>(C.Object.Length);
  if (C.Base != C.Object.Variable || !Length || !C.constantSize() ||
      C.constantSize() > Length->getZExtValue() ||
      alignmentWitness(C, Evolution))
    return false;
  return Evolution.getUnsignedRangeMax(C.Offset).ule(Length->getZExtValue() -
                                                     C.constantSize());
}

Value *emitOffset(IRBuilder<> &B, Value *Pointer, const Bounds &Object) {
  if (Pointer->getType()->isIntegerTy())
    return Pointer;
  Value *Offset = emitOffsetIn(B, Pointer, Object.Variable);
  return Offset ? Offset : B.CreateSub(addressOf(B, Pointer), Object.Lo);
}

} // namespace cucheck

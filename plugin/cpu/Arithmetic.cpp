// Where C++ leaves a result undefined, the host may crash or differ, and CUDA
// programs lean on what a GPU does: `(1 << 32) - 1` as a mask of all lanes, for
// one.

#include "cpu/Lowering.h"

using namespace llvm;

namespace cucheck::cpu {

/// Makes the users of \p I get \p Special if \p When holds.
static void override(Instruction &I, Value *When, Value *Special) {
  IRBuilder<> B(I.getNextNode());
  B.SetCurrentDebugLocation(I.getDebugLoc());
  Instruction *Result = B.Insert(SelectInst::Create(When, Special, &I));
  I.replaceUsesWithIf(Result, [&](Use &U) { return U.getUser() != Result; });
}

/// A division by zero gives all ones, and does not stop the kernel.
static void lowerDivision(Instruction &I, IRBuilder<> &B) {
  Type *T = I.getType();
  Value *Divisor = I.getOperand(1);
  Value *AllOnes = Constant::getAllOnesValue(T);
  Value *ByZero = B.CreateIsNull(Divisor);
  Value *Traps = ByZero;
  if (I.getOpcode() == Instruction::SDiv ||
      I.getOpcode() == Instruction::SRem) {
    Value *Lowest =
        ConstantInt::get(T, APInt::getSignedMinValue(T->getScalarSizeInBits()));
    Value *IsLowest = B.CreateICmpEQ(I.getOperand(0), Lowest);
    Traps = B.CreateOr(Traps,
                       B.CreateAnd(IsLowest, B.CreateICmpEQ(Divisor, AllOnes)));
  }
  I.setOperand(1, B.CreateSelect(Traps, ConstantInt::get(T, 1), Divisor));
  override(I, ByZero, AllOnes);
}

/// A shift by the width or more shifts everything out.
static void lowerShift(Instruction &I, IRBuilder<> &B) {
  Type *T = I.getType();
  Value *Most = ConstantInt::get(T, T->getScalarSizeInBits() - 1);
  if (I.getOpcode() == Instruction::AShr)
    I.setOperand(
        1, B.CreateBinaryIntrinsic(Intrinsic::umin, I.getOperand(1), Most));
  else
    override(I, B.CreateICmpUGT(I.getOperand(1), Most),
             Constant::getNullValue(T));
}

/// A conversion to an integer saturates, at 32 bits or more.
static void lowerConversion(Instruction &I, IRBuilder<> &B) {
  Type *T = I.getType();
  Type *Wide = T->getWithNewBitWidth(std::max(T->getScalarSizeInBits(), 32U));
  Value *Result = B.CreateIntrinsic(
      Wide, isa<FPToSIInst>(I) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
      I.getOperand(0));
  I.replaceAllUsesWith(B.CreateTrunc(Result, T));
  I.eraseFromParent();
}

void lowerArithmetic(Lowering &L) {
  for (Instruction *I : collect<Instruction>(L.M)) {
    IRBuilder<> B(I);
    // What a GPU would fuse has been fused.
    if (isa<FPMathOperator>(I))
      I->setHasAllowContract(false);
    if (I->isIntDivRem())
      lowerDivision(*I, B);
    else if (I->isShift() && !isa<ConstantInt>(I->getOperand(1)))
      lowerShift(*I, B);
    else if (isa<FPToSIInst, FPToUIInst>(I))
      lowerConversion(*I, B);
    else if (isa<UnreachableInst>(I))
      L.fault(B, Fault::Trap);
  }
}

} // namespace cucheck::cpu

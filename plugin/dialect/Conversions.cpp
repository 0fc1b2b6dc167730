// Where a floating-point constant does not fit, as in `int best = INFINITY`,
// nvcc and gcc take the nearest integer, and clang drops the code that uses it.
// The plugin has clang saturate every conversion, and once the constants are
// known, gives the others back to the hardware.

#include "dialect/Dialect.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static SmallVector<IntrinsicInst *> findConversions(Module &M) {
  SmallVector<IntrinsicInst *> Found;
  for (Function &F : M)
    if (is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat},
                     F.getIntrinsicID()))
      for (User *U : F.users())
        Found.push_back(cast<IntrinsicInst>(U));
  return Found;
}

/// Tells the source's conversions from those that the optimiser makes of a
/// clamp, which must saturate.
static constexpr StringLiteral FromSource = "cucheck-conversion";

void markConversions(Module &M) {
  bool IsDevice = M.getTargetTriple().isNVPTX();
  for (IntrinsicInst *Call : findConversions(M)) {
    Type *Narrow = Call->getType();
    // nvcc converts to a char or a short through 32 bits, so the result wraps.
    if (IsDevice && Narrow->getScalarSizeInBits() < 32) {
      IRBuilder<> B(Call);
      auto *Wide = cast<IntrinsicInst>(
          B.CreateIntrinsic(Narrow->getWithNewBitWidth(32),
                            Call->getIntrinsicID(), {Call->getArgOperand(0)}));
      Call->replaceAllUsesWith(B.CreateTrunc(Wide, Narrow));
      std::exchange(Call, Wide)->eraseFromParent();
    }
    Call->addFnAttr(Attribute::get(M.getContext(), FromSource));
  }
}

void lowerConversions(Module &M) {
  for (IntrinsicInst *Call : findConversions(M)) {
    if (!Call->hasFnAttr(FromSource))
      continue;
    Value *Result = ConstantFoldInstruction(Call, M.getDataLayout());
    if (!Result) {
      IRBuilder<> B(Call);
      // The GPU's instruction saturates, and a check may branch on its result.
      Result = B.CreateFreeze(B.CreateCast(
          Call->getIntrinsicID() == Intrinsic::fptosi_sat ? Instruction::FPToSI
                                                          : Instruction::FPToUI,
          Call->getArgOperand(0), Call->getType()));
    }
    Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
}

} // namespace cucheck

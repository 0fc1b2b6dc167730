// Hashes and random number generators overflow an int on purpose, and nvcc
// seldom acts on that. Clang drops the abs from `abs(x * 73856093)`. With
// -fwrapv, it could no longer reason about indices and loops, so only products
// with an odd constant that is not small are made to wrap, and their sums.

#include "common/Speculation.h"
#include "dialect/Dialect.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static bool isMixingStep(Instruction &I) {
  constexpr unsigned LeastFactor = 31;
  const APInt *Factor = nullptr;
  return match(&I, m_c_Mul(m_Value(), m_APInt(Factor))) && (*Factor)[0] &&
         Factor->abs().uge(LeastFactor);
}

static void letWrap(Instruction &I) {
  if (!isa<OverflowingBinaryOperator>(I) || !I.hasNoSignedWrap())
    return;
  I.setHasNoSignedWrap(false);
  I.setMetadata(WasSigned, MDNode::get(I.getContext(), {}));
  for (User *U : I.users())
    if (auto *Next = dyn_cast<BinaryOperator>(U))
      letWrap(*Next);
}

void wrapHashes(Module &Device) {
  for (Function &F : Device)
    for (Instruction &I : instructions(F))
      if (isMixingStep(I))
        letWrap(I);
}

} // namespace cucheck

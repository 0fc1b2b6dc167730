// Recognises the calls that count as one floating-point operation.

#include "device/checks/float/Operations.h"
#include "device/model/Accesses.h"
#include "device/model/CallSummary.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

void MathsFunctions::findWrappers(Module &M, const SourceFacts &Facts) {
  for (Function &F : M)
    if (isLibdeviceEntry(F) && F.getReturnType()->isFloatingPointTy())
      for (User *U : F.users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getFunction()->getSubprogram() &&
            isLibraryFunction(*Call->getFunction(), Facts))
          Wrappers.insert(Call->getFunction()->getSubprogram());
}

const DISubprogram *MathsFunctions::wrapperOf(const Instruction &I) const {
  const DILocation *At = I.getDebugLoc();
  const DISubprogram *In = At ? At->getScope()->getSubprogram() : nullptr;
  return Wrappers.contains(In) ? In : nullptr;
}

void MathsFunctions::findPure(Module &M) {
  auto BringsValues = [&](Instruction &I) {
    if (wrapperOf(I) || !I.getDebugLoc())
      return false;
    return any_of(effectsOf(I).Accesses,
                  [](const MemoryOperand &A) {
                    return !A.Address->getType()->isPointerTy() ||
                           !spacesOf(A.Address).isLocal();
                  }) ||
           (!isa<CmpInst>(I) && any_of(I.operands(), [](Value *V) {
             return isa<ConstantFP>(V) &&
                    !cast<ConstantFP>(V)->getValue().isFinite();
           }));
  };
  for (Function &F : M) {
    if (F.isDeclaration() || !F.getReturnType()->isFloatingPointTy() ||
        count_if(F.args(),
                 [](Argument &A) { return A.getType()->isFloatingPointTy(); }) >
            abi::FloatStep::MaxOperands ||
        any_of(F.args(), [](Argument &A) {
          return A.getType()->isAggregateType() || A.hasByValAttr();
        }))
      continue;
    if (CallSummary Calls = summarizeCalls(F);
        isLibdeviceEntry(F) ||
        (!Calls.CallsUnknown && none_of(Calls.Functions, [&](Function *Each) {
          return any_of(instructions(*Each), BringsValues);
        })))
      Pure.insert(&F);
  }
}

} // namespace cucheck

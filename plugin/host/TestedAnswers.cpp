#include "host/TestedAnswers.h"

#include "host/CallFinder.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// Clang works `this->p` out anew wherever it is written.
static bool isSameAddress(const Value *A, const Value *B) {
  if (A == B)
    return true;
  const auto *First = dyn_cast<Instruction>(A);
  const auto *Second = dyn_cast<Instruction>(B);
  return isa_and_present<LoadInst, GetElementPtrInst, CastInst>(First) &&
         Second && First->isSameOperationAs(Second) &&
         all_of(zip(First->operands(), Second->operands()), [](auto Pair) {
           return isSameAddress(std::get<0>(Pair), std::get<1>(Pair));
         });
}

static bool readsAnswer(const LoadInst &Load, const Value *Answer) {
  const Value *Address = Load.getPointerOperand();
  const auto *Member = dyn_cast<GetElementPtrInst>(Address);
  return isSameAddress(Address, Answer) ||
         (Member && isSameAddress(Member->getPointerOperand(), Answer));
}

static bool isTest(const User *U) {
  return isa<ICmpInst>(U) && any_of(U->operands(), [](const Value *Operand) {
           const auto *C = dyn_cast<Constant>(Operand);
           return C &&
                  (C->isNullValue() || C->isOneValue() || C->isAllOnesValue());
         });
}

static bool mayComeBetween(const Instruction &I, const SourceFacts &Facts) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return !Call || !Call->use_empty() ||
         (Callee &&
          (Callee->isIntrinsic() || isApiDeclaration(*Callee, Facts) ||
           isApiOverload(*Callee, Facts)));
}

bool isAnswerTested(const CallBase &Call, const SourceFacts &Facts) {
  if (Call.arg_empty())
    return false;
  SmallVector<const Instruction *> Pending;
  // A block that has other ways in, such as the head of a loop, is too far.
  auto GoOnAfter = [&](const Instruction &I) {
    if (!I.isTerminator())
      return Pending.push_back(I.getNextNode());
    for (const BasicBlock *Next : successors(&I))
      if (Next->getSinglePredecessor() && Next != Call.getParent())
        Pending.push_back(&Next->front());
  };
  GoOnAfter(Call);
  for (unsigned Budget = 256; Budget && !Pending.empty(); --Budget) {
    const Instruction &I = *Pending.pop_back_val();
    const auto *Load = dyn_cast<LoadInst>(&I);
    if (Load && readsAnswer(*Load, Call.getArgOperand(0))) {
      if (any_of(Load->users(), isTest))
        return true;
    } else if (mayComeBetween(I, Facts)) {
      GoOnAfter(I);
    }
  }
  return false;
}

} // namespace cucheck

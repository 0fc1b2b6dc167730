#include "device/core/UniformRegisters.h"

#include "device/core/Convergence.h"
#include "device/model/Roots.h"
#include "device/model/Target.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {

/// The generic pointer to shared memory that \p V is, perhaps as an integer.
static Value *asGenericShared(Value *V) {
  if (auto *Cast = dyn_cast<PtrToIntOperator>(V))
    V = Cast->getPointerOperand();
  if (V->getType() != PointerType::get(V->getContext(), GenericSpace))
    return nullptr;
  Value *Source = V;
  while (!isSharedPointer(*Source))
    if (!(Source = offsetFrom(Source)))
      return nullptr;
  return V;
}

static void convertByLane(Use &Operand) {
  auto *Phi = dyn_cast<PHINode>(Operand.getUser());
  IRBuilder<> B(Phi ? Phi->getIncomingBlock(Operand)->getTerminator()
                    : cast<Instruction>(Operand.getUser()));
  // No lane has lane 31 below it, but ptxas does not know that.
  Value *Zero = B.CreateLShr(
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_lt, {}), 31);
  Value *Own = B.CreatePtrAdd(
      B.CreateAddrSpaceCast(asGenericShared(Operand), B.getPtrTy(SharedSpace)),
      Zero);
  Own = B.CreatePointerCast(B.CreateAddrSpaceCast(Own, B.getPtrTy()),
                            Operand->getType());
  if (Phi)
    Phi->setIncomingValueForBlock(B.GetInsertBlock(), Own);
  else
    Operand = Own;
}

/// Whether \p Operand, a generic shared address, stays generic in the backend.
/// Within a kernel's own arithmetic, only constants are taken to be uniform.
static bool staysGeneric(const Use &Operand) {
  User *By = Operand.getUser();
  if (auto *Call = dyn_cast<CallInst>(By))
    return !Call->isInlineAsm() && !isa<IntrinsicInst>(Call);
  if (isa<StoreInst>(By))
    return Operand.getOperandNo() != StoreInst::getPointerOperandIndex();
  return isa<Constant>(Operand) &&
         (Operand->getType()->isIntegerTy() ||
          (isa<PHINode, SelectInst>(By) && spacesOf(By).Global));
}

void convertSharedAddressesByLane(Function &F) {
  SmallVector<Use *> Operands;
  for (Instruction &I : instructions(F))
    for (Use &Operand : I.operands())
      if (asGenericShared(Operand) && staysGeneric(Operand))
        Operands.push_back(&Operand);
  for (Use *Operand : Operands)
    convertByLane(*Operand);
}

void keepActiveMasksByLane(Function &F) {
  if (!mustStayConverged(F))
    return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!I.getType()->isIntegerTy(32) || !effectsOf(I).IsActiveMask)
      continue;
    // A mask already has its reader's bit, but ptxas does not know that.
    IRBuilder<> B(I.getNextNode());
    Value *Own = B.CreateOr(
        &I, B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_eq, {}));
    I.replaceUsesWithIf(Own, [&](Use &U) { return U.getUser() != Own; });
  }
}

} // namespace cucheck

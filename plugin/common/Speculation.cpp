#include "common/Speculation.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cucheck {

/// Whether the value of \p Load has an effect whichever way conditions go.
static bool isAlwaysUsed(const LoadInst &Load) {
  constexpr unsigned MaxVisited = 32;
  const BasicBlock *Block = Load.getParent();
  SmallSetVector<const Value *, 8> Derived;
  Derived.insert(&Load);
  for (unsigned Next = 0; Next < Derived.size() && Next < MaxVisited; ++Next)
    for (const Use &U : Derived[Next]->uses()) {
      const auto *User = cast<Instruction>(U.getUser());
      if (User->getParent() != Block ||
          (isa<SelectInst>(User) && U.getOperandNo() != 0) ||
          (isa<BinaryOperator>(User) && User->getType()->isIntegerTy(1)) ||
          isa<FreezeInst>(User))
        continue;
      if (isa<PHINode>(User) || !isSafeToSpeculativelyExecute(User))
        return true;
      Derived.insert(User);
    }
  return false;
}

// Speculating a load strips it of its type. Without strict aliasing it has
// none, and gets one that may alias anything.
void markSourceLoads(Module &M) {
  MDBuilder Make(M.getContext());
  MDNode *Any =
      Make.createTBAAScalarTypeNode("any", Make.createTBAARoot("cucheck"));
  MDNode *Tag = Make.createTBAAStructTagNode(Any, Any, 0);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isa<LoadInst, MemTransferInst>(I) && !I.getAAMetadata())
        I.setMetadata(LLVMContext::MD_tbaa, Tag);
}

bool mayBeSpeculated(const LoadInst &Load) {
  return !Load.getFunction()->hasOptNone() &&
         !Load.hasMetadata(LLVMContext::MD_tbaa) && !isAlwaysUsed(Load);
}

} // namespace cucheck

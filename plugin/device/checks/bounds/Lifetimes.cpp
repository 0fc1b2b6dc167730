#include "device/checks/bounds/Lifetimes.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// The last start or end of \p Local's scope that is before \p At in its block.
static Constant *lastEdgeBefore(AllocaInst &Local, Instruction &At) {
  LifetimeIntrinsic *Last = nullptr;
  for (User *U : Local.users())
    if (auto *Edge = dyn_cast<LifetimeIntrinsic>(U))
      if (Edge->getParent() == At.getParent() && Edge->comesBefore(&At) &&
          (!Last || Last->comesBefore(Edge)))
        Last = Edge;
  if (!Last)
    return At.getParent()->isEntryBlock()
               ? ConstantInt::getFalse(At.getContext())
               : nullptr;
  return ConstantInt::getBool(At.getContext(), Last->getIntrinsicID() ==
                                                   Intrinsic::lifetime_end);
}

Value *Lifetimes::hasEnded(AllocaInst &Local, Instruction &At) {
  if (isa<ReturnInst>(At))
    return ConstantInt::getTrue(At.getContext());
  if (Constant *Known = lastEdgeBefore(Local, At))
    return Known;
  auto [Entry, IsNew] = Flags.try_emplace(&Local);
  SSAUpdater &Flag = Entry->second;
  if (IsNew) {
    Flag.Initialize(Type::getInt1Ty(At.getContext()), "ended");
    for (BasicBlock &Block : *At.getFunction())
      if (Constant *Known = lastEdgeBefore(Local, *Block.getTerminator()))
        Flag.AddAvailableValue(&Block, Known);
  }
  return Flag.GetValueInMiddleOfBlock(At.getParent());
}

} // namespace cucheck

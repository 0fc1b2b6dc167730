#include "device/checks/bounds/proof/RangeBuilder.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static constexpr unsigned MaxDepth = 12;

Conditions::Context Conditions::with(Context Outer, Value *Condition,
                                     bool Truth, unsigned Depth) {
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (Depth > MaxDepth || !Condition->getType()->isIntegerTy(1))
    return Outer;
  if (match(Condition, m_Not(m_Value(Left))))
    return with(Outer, Left, !Truth, Depth + 1);
  if (Truth ? match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right)))
            : match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right))))
    return with(with(Outer, Left, Truth, Depth + 1), Right, Truth, Depth + 1);

  auto [Entry, IsNew] = Made.try_emplace({Outer, Condition, Truth}, Outer);
  if (!IsNew)
    return Entry->second;
  if (auto *Compare = dyn_cast<ICmpInst>(Condition)) {
    Type *T = Compare->getOperand(0)->getType();
    if (T->isIntegerTy() && T->getIntegerBitWidth() > 64)
      return Outer;
    All.push_back(
        {Outer,
         Truth ? Compare->getPredicate() : Compare->getInversePredicate(),
         {Compare->getOperand(0), Compare->getOperand(1)}});
  } else if (isa<Argument, TruncInst>(Condition)) {
    All.push_back(
        {Outer,
         CmpInst::ICMP_EQ,
         {Condition, ConstantInt::getBool(Condition->getContext(), Truth)}});
  } else {
    return Outer;
  }
  return Entry->second = All.size();
}

Conditions::Context Conditions::onEdge(BasicBlock *From, BasicBlock *To) {
  auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  if (!Branch || !Branch->isConditional() ||
      Branch->getSuccessor(0) == Branch->getSuccessor(1))
    return in(From);
  return with(in(From), Branch->getCondition(), Branch->getSuccessor(0) == To);
}

Conditions::Context Conditions::in(BasicBlock *Block) {
  SmallVector<BasicBlock *> Path;
  for (auto *Node = Dominators.getNode(Block);
       Node && Node->getIDom() && !OfBlock.contains(Node->getBlock());
       Node = Node->getIDom())
    Path.push_back(Node->getBlock());
  for (BasicBlock *Next : reverse(Path)) {
    BasicBlock *Above = Dominators.getNode(Next)->getIDom()->getBlock();
    bool ByEdge = count(successors(Above), Next) == 1 &&
                  Dominators.dominates(BasicBlockEdge(Above, Next), Next);
    Context Found = ByEdge ? onEdge(Above, Next) : OfBlock.lookup(Above);
    OfBlock[Next] = Found;
  }
  return OfBlock.lookup(Block);
}

} // namespace cucheck

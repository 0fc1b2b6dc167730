// The comparisons that are known to hold at each point of a function.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_PROOF_CONDITIONS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_PROOF_CONDITIONS_H

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

namespace cucheck {

class Conditions {
public:
  /// A comparison, and by way of its Outer all those before it. 0 is none.
  using Context = unsigned;

  struct Comparison {
    Context Outer;
    llvm::CmpInst::Predicate Holds;
    llvm::Value *Sides[2];
  };

  explicit Conditions(const llvm::DominatorTree &Dominators)
      : Dominators(Dominators) {}

  Context in(llvm::BasicBlock *Block);
  Context onEdge(llvm::BasicBlock *From, llvm::BasicBlock *To);
  /// \p Outer, and that \p Condition is \p Truth.
  Context with(Context Outer, llvm::Value *Condition, bool Truth,
               unsigned Depth = 0);

  Comparison operator[](Context Which) const { return All[Which - 1]; }
  const llvm::DataLayout &layout() const {
    return Dominators.getRoot()->getDataLayout();
  }

private:
  const llvm::DominatorTree &Dominators;
  std::vector<Comparison> All;
  llvm::DenseMap<llvm::BasicBlock *, Context> OfBlock;
  llvm::DenseMap<std::tuple<Context, llvm::Value *, unsigned>, Context> Made;
};

} // namespace cucheck

#endif

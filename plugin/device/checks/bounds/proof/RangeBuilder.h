// Writes down, as the nodes of a proof, what values a kernel's integers can
// have. A pointer's value is its distance from its root.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_PROOF_RANGEBUILDER_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_PROOF_RANGEBUILDER_H

#include "cucheck/abi/Proof.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

namespace cucheck {

/// The comparisons that are known to hold at each point of a function.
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

class RangeBuilder {
public:
  using Node = uint32_t;

  RangeBuilder(const llvm::DominatorTree &Dominators,
               const llvm::LoopInfo &Loops)
      : Known(Dominators), Loops(Loops) {}

  /// The values that \p V can have when \p Block runs; none if it cannot.
  /// With a \p Condition, only while that holds.
  Node rangeIn(llvm::Value *V, llvm::BasicBlock *Block,
               llvm::Value *Condition = nullptr);

  /// \p Bias plus the result of \p What, computed in 64 bits.
  Node exactResult(abi::proof::Op What, Node A, Node B, int64_t Bias) {
    Node Left = resize(A, 64);
    Node Result = combine(What, Left, resize(B, 64));
    return combine(Op::Add, Result, constant(Bias, 64));
  }

  llvm::ArrayRef<abi::proof::Node> nodes() const { return Nodes; }
  /// Once the work is too much, every answer is "any value".
  bool isExhausted() const;

private:
  using Op = abi::proof::Op;
  using Context = Conditions::Context;

  /// A phi that has Step added to it on each trip.
  struct Counter {
    Node Start;
    Node Step;
    /// From the conditions on the phi itself.
    Node Own;
    bool Counts;
  };

  /// What has been worked out. Each loop that is being looked into adds a
  /// layer, in which the phis of its header can have any value.
  struct Layer {
    llvm::DenseMap<std::pair<llvm::Value *, Context>, Node> Ranges;
    llvm::DenseMap<llvm::PHINode *, Counter> Counters;
    llvm::BasicBlock *Assumed;
  };

  static bool isTracked(const llvm::Type *T) {
    return T->isPointerTy() ||
           (T->isIntegerTy() && T->getIntegerBitWidth() <= 64);
  }
  static unsigned widthOf(const llvm::Value *V) {
    return V->getType()->isPointerTy() ? 64
                                       : V->getType()->getIntegerBitWidth();
  }
  /// Distances from different roots say nothing of one another.
  static bool areComparable(llvm::Value *One, llvm::Value *Other);

  Node make(Op What, unsigned Width, uint32_t A = 0, uint32_t B = 0,
            uint32_t C = 0);
  Node combine(Op What, Node A, Node B) {
    return make(What, Nodes[A].Width, A, B);
  }
  Node constant(int64_t Value, unsigned Width);
  Node resize(Node A, unsigned Width);

  Node rangeOf(llvm::Value *V, Context Where);
  Node compute(llvm::Value *V, Context Where);
  Node ofInstruction(llvm::Instruction &I, Context Where);
  Node ofIntrinsic(llvm::IntrinsicInst &Call, Context Where);
  Node stepOf(llvm::GEPOperator &Offset, Context Where);
  Node ofPhi(llvm::PHINode &Phi);
  Node incoming(llvm::PHINode &Phi, const llvm::Loop *From, bool Inside);
  Counter counterOf(llvm::PHINode &Phi, const llvm::Loop &L);
  Counter computeCounter(llvm::PHINode &Phi, const llvm::Loop &L);

  Node satisfying(Context Test, unsigned Side);
  std::optional<Node> impliedByBits(llvm::Value *V, Context Test);
  std::optional<Node> implied(llvm::Value *V, llvm::Value *Whole,
                              llvm::function_ref<Node()> Range, Context Where,
                              unsigned Depth);
  Node ofDifference(llvm::Instruction &Sub, Context Where);
  Node reachability(Context Where);

  Conditions Known;
  const llvm::LoopInfo &Loops;
  std::vector<abi::proof::Node> Nodes;
  std::map<std::tuple<Op, unsigned, uint32_t, uint32_t, uint32_t>, Node> Shared;
  llvm::SmallVector<Layer, 4> Layers{Layer()};
  llvm::DenseMap<Context, Node> Reachable;
  unsigned Work = 0;
  unsigned Nesting = 0;
};

} // namespace cucheck

#endif

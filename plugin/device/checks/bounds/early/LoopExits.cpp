// Keeps a loop that steps over its end from ending all the same.
//
//   for (int j = 0; j != n; j += 2)
// never ends if n is odd. The optimiser takes it that j cannot overflow and
// that the loop must end, concludes that n is even, and runs it n / 2 times.
// Both promises are withdrawn, from such loops only.

#include "device/checks/bounds/early/Early.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

/// The instructions that take \p Counter round its loop, unless they are a
/// single step of one, which can miss nothing.
static SmallVector<Instruction *> findLongStep(PHINode &Counter,
                                               const Loop &L) {
  SmallVector<Instruction *> Steps;
  Value *By = nullptr;
  for (Value *V = Counter.getIncomingValueForBlock(L.getLoopLatch());
       V != &Counter;) {
    auto *I = dyn_cast<Instruction>(V);
    if (auto *Offset = dyn_cast<GetElementPtrInst>(V);
        Offset && Offset->getNumIndices() == 1) {
      V = Offset->getPointerOperand();
      By = Offset->getOperand(1);
    } else if (match(V, m_c_Add(m_Specific(&Counter), m_Value(By)))) {
      V = &Counter;
    } else if (!I || !match(I, m_CombineOr(m_Add(m_Value(V), m_Value(By)),
                                           m_Sub(m_Value(V), m_Value(By))))) {
      return {};
    }
    Steps.push_back(I);
  }
  if (Steps.size() == 1 && match(By, m_CombineOr(m_One(), m_AllOnes())))
    Steps.clear();
  return Steps;
}

/// Whether \p V, or that plus something, ends \p L by a test for equality.
static bool isComparedExactly(const Value &V, const Loop &L,
                              unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 3;
  return any_of(V.users(), [&](const User *U) {
    if (!L.contains(cast<Instruction>(U)))
      return false;
    if (const auto *Test = dyn_cast<ICmpInst>(U))
      return Test->isEquality() && any_of(Test->users(), [&](const User *Next) {
               const auto *Branch = dyn_cast<BranchInst>(Next);
               return Branch && L.contains(Branch) &&
                      L.isLoopExiting(Branch->getParent());
             });
    return Depth < MaxDepth &&
           isa<AddOperator, SubOperator, GEPOperator, SExtInst, ZExtInst>(U) &&
           isComparedExactly(*U, L, Depth + 1);
  });
}

void letLoopsMissTheirEnds(Function &F) {
  if (F.isDeclaration())
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!L->getLoopLatch())
      continue;
    for (PHINode &Counter : L->getHeader()->phis()) {
      SmallVector<Instruction *> Steps = findLongStep(Counter, *L);
      if (Steps.empty() || !isComparedExactly(Counter, *L))
        continue;
      for (Instruction *Step : Steps)
        Step->dropPoisonGeneratingFlags();
      F.removeFnAttr(Attribute::MustProgress);
      if (MDNode *Properties = L->getLoopID())
        L->setLoopID(makePostTransformationMetadata(
            F.getContext(), Properties, {"llvm.loop.mustprogress"}, {}));
    }
  }
}

} // namespace cucheck

#include "device/core/Convergence.h"

#include "device/model/CallSummary.h"
#include "device/model/Roots.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral ConvergenceMark = "cucheck.converged";

static bool countsOnConvergence(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  return Load ? Load->isVolatile() && spacesOf(Load->getPointerOperand()).Shared
              : effectsOf(I).ReadsActiveMask;
}

bool accessesOnlyShared(Instruction &I) {
  Value *Pointer = getLoadStorePointerOperand(&I);
  Spaces Where = Pointer ? spacesOf(Pointer) : Spaces();
  return Where.Shared && !Where.Global;
}

/// Whether the user's code in \p Block writes shared memory and then reads it,
/// with no barrier between. It may be reading what another lane has written.
static bool exchangesInStep(BasicBlock &Block, const SourceFacts &Facts) {
  bool HasWritten = false;
  for (Instruction &I : Block) {
    if (isa<CallBase>(I) && syncOf(I) != Sync::None)
      HasWritten = false;
    if (!accessesOnlyShared(I) || authorOf(I, Facts) != Author::User)
      continue;
    if (HasWritten && isa<LoadInst>(I))
      return true;
    HasWritten |= isa<StoreInst>(I);
  }
  return false;
}

void markConvergentFunctions(Module &M, const SourceFacts &Facts) {
  SmallPtrSet<const Function *, 8> Counting;
  for (Function &F : M)
    if (any_of(instructions(F), countsOnConvergence) ||
        any_of(F,
               [&](BasicBlock &Each) { return exchangesInStep(Each, Facts); }))
      Counting.insert(&F);
  if (Counting.empty())
    return;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    CallSummary Calls = summarizeCalls(F);
    if (any_of(Calls.Functions,
               [&](Function *Callee) { return Counting.contains(Callee); }))
      for (Function *Each : Calls.Functions)
        Each->addFnAttr(ConvergenceMark);
  }
}

bool mustStayConverged(const Function &F) {
  return F.hasFnAttribute(ConvergenceMark);
}

void rejoinLanes(Instruction &Branch, BasicBlock &Join) {
  if (!mustStayConverged(*Join.getParent()))
    return;
  IRBuilder<> B(&Branch);
  Value *Lanes = B.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  B.SetInsertPoint(&Join, Join.getFirstInsertionPt());
  asOwnSync(B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {Lanes}));
}

CallInst *asOwnSync(CallInst *Added) {
  Added->setMetadata(ConvergenceMark, MDNode::get(Added->getContext(), {}));
  return Added;
}

Instruction *insertRarePath(Value *Condition, BasicBlock::iterator Next) {
  BasicBlock *Head = Next->getParent();
  Instruction *End = SplitBlockAndInsertIfThen(
      Condition, Next, /*Unreachable=*/false,
      MDBuilder(Head->getContext()).createUnlikelyBranchWeights());
  rejoinLanes(*Head->getTerminator(), *End->getSuccessor(0));
  return End;
}

Sync syncOf(const Instruction &I) {
  return I.hasMetadata(ConvergenceMark) ? Sync::None : effectsOf(I).Barrier;
}

} // namespace cucheck

// Turns a segment's test into control flow.
//
//       br %passes, fast, slow
//   fast:                       slow:
//       the segment as it was       the slow-path check, and then a copy that
//                                   skips the accesses which it has refused
//
// Where a failure is fatal there is no copy: the slow path reports and traps.

#include "device/checks/bounds/guards/Batches.h"

#include "device/core/Convergence.h"
#include "device/model/Variables.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cucheck {

static MDNode *likely(LLVMContext &Context) {
  return MDBuilder(Context).createLikelyBranchWeights();
}

void branchLikely(BasicBlock &Head, Value *Passes, BasicBlock *Fast,
                  BasicBlock *Slow) {
  auto *Branch = BranchInst::Create(Fast, Slow, Passes);
  Branch->setMetadata(LLVMContext::MD_prof, likely(Head.getContext()));
  ReplaceInstWithInst(Head.getTerminator(), Branch);
}

/// What a refused access yields. A compare-and-swap seems to succeed, so that
/// the loop around it ends.
static Value *resultIfSkipped(Instruction &I, IRBuilder<> &B) {
  auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
  Value *Zero = Constant::getNullValue(I.getType());
  if (!Swap)
    return Zero;
  return B.CreateInsertValue(
      B.CreateInsertValue(Zero, Swap->getCompareOperand(), 0), B.getTrue(), 1);
}

/// Makes \p I run only if \p Allowed.
static void makeConditional(Instruction &I, Value *Allowed) {
  IRBuilder<> B(&I);
  BasicBlock *Head = I.getParent();
  Value *Skipped = I.use_empty() ? nullptr : resultIfSkipped(I, B);
  Instruction *Then =
      SplitBlockAndInsertIfThen(Allowed, I.getIterator(), false);
  BasicBlock *Tail = I.getParent();
  I.moveBefore(Then->getIterator());
  if (!Skipped)
    return;
  PHINode *Result = PHINode::Create(I.getType(), 2, "", Tail->begin());
  I.replaceAllUsesWith(Result);
  Result->addIncoming(&I, I.getParent());
  Result->addIncoming(Skipped, Head);
}

namespace {

/// A segment that has been split into a block of its own. That still starts
/// with the calls of the slow-path check, whose results are in Verdicts.
struct Run {
  BasicBlock *Block;
  Value *Passes;
  bool RejoinsLanes;
  SmallMapVector<Instruction *, SmallVector<Value *, 2>, 4> Verdicts;
};

} // namespace

/// One instruction needs no copy: the slow path leads back to it. That also
/// suits the instructions that a warp must execute together.
static void guardInstruction(const Run &R) {
  auto &[I, Verdicts] = R.Verdicts.front();
  BasicBlock *Head = R.Block->getSinglePredecessor();
  // Lanes that have passed must not go on to such an instruction alone.
  auto Agreed = [IsCollective = effectsOf(*I).MovesMatrix](
                    Instruction *Next, Value *Own) -> Value * {
    IRBuilder<> B(Next);
    return IsCollective ? B.CreateIntrinsic(Intrinsic::nvvm_vote_all_sync,
                                            {B.getInt32(~0U), Own})
                        : Own;
  };
  makeConditional(*I, Agreed(I, IRBuilder<>(I).CreateAnd(Verdicts)));
  branchLikely(*Head, Agreed(Head->getTerminator(), R.Passes), I->getParent(),
               R.Block);
}

static void guardRun(const Run &R) {
  BasicBlock *Head = R.Block->getSinglePredecessor();
  BasicBlock *Tail = R.Block->getSingleSuccessor();
  BasicBlock *Fast = R.Block->splitBasicBlock(R.Verdicts.front().first, "fast");
  ValueToValueMapTy Copies;
  BasicBlock *Slow = CloneBasicBlock(Fast, Copies, ".copy", Fast->getParent());
  remapInstructionsInBlocks({Slow}, Copies);
  R.Block->getTerminator()->setSuccessor(0, Slow);
  branchLikely(*Head, R.Passes, Fast, R.Block);

  for (Instruction &I : *Fast) {
    if (!I.isUsedOutsideOfBlock(Fast))
      continue;
    PHINode *Merged = PHINode::Create(I.getType(), 2, "", Tail->begin());
    I.replaceUsesOutsideBlock(Merged, Fast);
    Merged->addIncoming(&I, Fast);
    Merged->addIncoming(Copies[&I], Slow);
  }
  for (const auto &[I, Verdicts] : R.Verdicts) {
    auto *Copy = cast<Instruction>(Copies[I]);
    makeConditional(*Copy, IRBuilder<>(Copy).CreateAnd(Verdicts));
  }
}

/// The whole warp leaves, and those of its lanes that have passed then exit.
/// Returns the end of the block that the others come to.
static Instruction *insertFailureByWarp(Value *Passes, Instruction &Next) {
  IRBuilder<> B(&Next);
  Value *AllPass = B.CreateIntrinsic(Intrinsic::nvvm_vote_all_sync,
                                     {B.getInt32(~0U), Passes});
  Instruction *End =
      SplitBlockAndInsertIfElse(AllPass, Next.getIterator(),
                                /*Unreachable=*/true, likely(B.getContext()));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Passes, End->getIterator(),
                                             /*Unreachable=*/true));
  B.CreateIntrinsic(Intrinsic::nvvm_exit, {});
  return End;
}

/// A load is started early so that it overlaps with others. LLVM's backend
/// would move it down to its first use, past a test that waits for those.
static void keepLoadsIn(BasicBlock &Block) {
  IRBuilder<> B(Block.getTerminator());
  for (Instruction &I : Block)
    if (isa<LoadInst>(I) && I.isUsedOutsideOfBlock(&Block))
      B.CreateIntrinsic(Intrinsic::fake_use, {&I});
}

/// Leads a failed test out of the kernel.
static void guardFatally(const Segment &S, Batches &Together,
                         const BoundsContext &Context) {
  Instruction *First = S.Checks.front().I;
  BasicBlock *Head = First->getParent();
  Instruction *End =
      First->getFunction()->hasFnAttribute(BranchesByWarp) ||
              effectsOf(*First).IsWarpGroupMma
          ? insertFailureByWarp(S.Passes, *First)
          : SplitBlockAndInsertIfElse(S.Passes, First->getIterator(),
                                      /*Unreachable=*/true,
                                      likely(First->getContext()));
  End->getParent()->setName("fatal");
  Together.stop(*End, S);
  if (Context.Optimized && !Context.Facts.IsForCpu)
    keepLoadsIn(*Head);
}

/// A call for each check of \p S. It suits code that must stay converged, and
/// takes no room on the stack, which recursion and unoptimised code need.
static SmallVector<Value *> askSingly(IRBuilder<> &B, const Segment &S,
                                      const Caller &From,
                                      DeviceRuntime &Runtime) {
  bool IsConverged = mustStayConverged(*B.GetInsertBlock()->getParent());
  return map_to_vector(S.Checks, [&](const CheckedAccess &C) -> Value * {
    SmallVector<Value *, 8> Fields = emitQuery(B, C);
    Fields.append({From.Launch, From.Scope});
    return Runtime.call(B, IsConverged ? "check_converged" : "check", Fields);
  });
}

/// Only an error fails such a test, so its warp need not stay converged.
static bool testsOnlyVariables(const Segment &S) {
  return all_of(S.Checks,
                [](const CheckedAccess &C) { return C.Object.Variable; });
}

static bool mayAskTogether(const Segment &S) {
  const Function &F = *S.Checks.front().I->getFunction();
  return isKernel(F) && (!mustStayConverged(F) || testsOnlyVariables(S));
}

void emitGuards(ArrayRef<Segment> Segments, const Caller &From,
                BoundsContext &Context) {
  Batches Together(Segments, From, Context);
  // Copying a run replaces values that later checks name, so all calls are
  // emitted first.
  SmallVector<Run, 0> Runs;
  for (const Segment &S : Segments) {
    Instruction *First = S.Checks.front().I;
    if (S.isFatal()) {
      guardFatally(S, Together, Context);
      continue;
    }
    BasicBlock *Block = First->getParent()->splitBasicBlock(First, "slow");
    Block->splitBasicBlock(S.Checks.back().I->getNextNode());
    // In a loop of PTX, a lane may be waiting for one that has got through.
    bool Rejoins = !testsOnlyVariables(S) && !effectsOf(*First).HasLoop;
    Runs.push_back({Block, S.Passes, Rejoins, {}});
    IRBuilder<> B(First);
    for (auto [C, Verdict] :
         zip(S.Checks, Context.Optimized && mayAskTogether(S)
                           ? Together.ask(B, S, /*EndKernel=*/false)
                           : askSingly(B, S, From, Context.Runtime)))
      Runs.back().Verdicts[C.I].push_back(Verdict);
  }
  for (const Run &R : Runs) {
    BasicBlock *Head = R.Block->getSinglePredecessor();
    BasicBlock *Tail = R.Block->getSingleSuccessor();
    (R.Verdicts.size() == 1 ? guardInstruction : guardRun)(R);
    if (R.RejoinsLanes)
      rejoinLanes(*Head->getTerminator(), *Tail);
  }
}

void emitBatchedGuards(ArrayRef<Segment> Segments, const Caller &From,
                       BoundsContext &Context) {
  Batches Together(Segments, From, Context);
  for (const Segment &S : Segments) {
    if (S.isFatal()) {
      guardFatally(S, Together, Context);
      continue;
    }
    Instruction *First = S.Checks.front().I;
    BasicBlock *Head = First->getParent();
    IRBuilder<> B(SplitBlockAndInsertIfElse(S.Passes, First->getIterator(),
                                            /*Unreachable=*/false,
                                            likely(First->getContext())));
    Together.ask(B, S, /*EndKernel=*/true);
    if (!testsOnlyVariables(S))
      rejoinLanes(*Head->getTerminator(), *First->getParent());
  }
}

} // namespace cucheck

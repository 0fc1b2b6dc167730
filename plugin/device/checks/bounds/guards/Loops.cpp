// Takes checks out of loops.
//
//   for (i = a; i < b; ++i) p[i]
// becomes
//   if (p + a and p + b - 1 are in bounds) the loop without that check
//   else                                   the loop as it was
//
// The test only picks a copy. It never reports, so it may fail for a loop that
// leaves early or guards its access.

#include "device/checks/bounds/guards/Steps.h"

#include "device/checks/bounds/guards/Strides.h"
#include "device/model/Effects.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cucheck {

static constexpr size_t MaxLoopSize = 1500;
/// For fewer trips the test costs more than it saves.
static constexpr unsigned MinTrips = 9;

namespace {

struct Plan {
  Loop *L;
  Value *Passes;
  SmallVector<size_t> Remaining;
};

} // namespace

/// Threads of a block may take different copies, so there can be no barrier.
static bool canCopy(const Loop &L) {
  size_t Size = 0;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (auto *Call = dyn_cast<CallBase>(&I);
          ++Size > MaxLoopSize ||
          (Call && Call->isConvergent() && runtimeCallName(I).empty() &&
           !isPureAssembly(I)))
        return false;
  return L.isLoopSimplifyForm() && L.isSafeToClone();
}

/// The most times that the loop can go round again, if that is cheap to tell.
static const SCEV *countRepeats(const Loop &L, ScalarEvolution &Evolution) {
  const SCEV *Repeats = Evolution.getSymbolicMaxBackedgeTakenCount(&L);
  unsigned Most = Evolution.getSmallConstantMaxTripCount(&L);
  if (isa<SCEVCouldNotCompute>(Repeats) || (Most && Most < MinTrips) ||
      Evolution.getTypeSizeInBits(Repeats->getType()) > 64)
    return nullptr;
  bool Divides = SCEVExprContains(Repeats, [](const SCEV *Part) {
    const auto *Quotient = dyn_cast<SCEVUDivExpr>(Part);
    return Quotient && !isa<SCEVConstant>(Quotient->getRHS());
  });
  return Divides ? nullptr : Repeats;
}

static std::optional<Plan> planLoop(Loop &L, ArrayRef<CheckedAccess> Checks,
                                    ScalarEvolution &Evolution) {
  const SCEV *Repeats = canCopy(L) ? countRepeats(L, Evolution) : nullptr;
  if (!Repeats)
    return std::nullopt;
  Strides Walks(L);
  Plan Result{&L, nullptr, {}};
  SmallVector<const CheckedAccess *> Covered;
  auto IsInvariant = [&](Value *V) { return L.isLoopInvariant(V); };
  for (auto [Index, C] : enumerate(Checks)) {
    if (!L.contains(C.I)) {
      // Such a value would need a phi once there are two loops.
      if (!all_of(C.values(), IsInvariant))
        return std::nullopt;
    } else if (C.constantSize() && Walks.isLinear(C.Pointer) &&
               all_of(C.Object.words(), IsInvariant)) {
      Covered.push_back(&C);
    } else {
      Result.Remaining.push_back(Index);
    }
  }
  Instruction *End = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(Evolution, "repeats");
  if (Covered.empty() || !Expander.isSafeToExpandAt(Repeats, End))
    return std::nullopt;

  Walks.begin(Expander.expandCodeFor(Repeats, nullptr, End));
  for (const Range &R : formRanges(Covered, Evolution))
    Walks.requireWithin(R);
  for (const CheckedAccess *C : Covered)
    if (Value *Witness = alignmentWitness(*C, Evolution))
      Walks.requireAligned(Witness, C->Alignment);
  Result.Passes = Walks.verdict();
  return Result;
}

static void copyLoop(const Plan &P, SmallVectorImpl<CheckedAccess> &Checks,
                     LoopInfo &Loops, DominatorTree &Dominators) {
  BasicBlock *Head = P.L->getLoopPreheader();
  BasicBlock *Entry =
      SplitBlock(Head, Head->getTerminator(), &Dominators, &Loops);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  cloneLoopWithPreheader(Entry, Head, P.L, Copies, ".proved", &Loops,
                         &Dominators, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  auto CopyOf = [&](Value *V) {
    Value *Copy = Copies.lookup(V);
    return Copy ? Copy : V;
  };

  SmallVector<Loop::Edge> Exits;
  P.L->getExitEdges(Exits);
  for (auto [From, To] : Exits)
    for (PHINode &Phi : To->phis())
      Phi.addIncoming(CopyOf(Phi.getIncomingValueForBlock(From)),
                      cast<BasicBlock>(CopyOf(From)));
  branchLikely(*Head, P.Passes, cast<BasicBlock>(CopyOf(Entry)), Entry);
  Dominators.recalculate(*Head->getParent());

  for (size_t Index : P.Remaining) {
    CheckedAccess C = Checks[Index];
    C.I = cast<Instruction>(CopyOf(C.I));
    for (Value **V : {&C.Pointer, &C.Size, &C.Object.Lo, &C.Object.Length,
                      &C.Object.Origin, &C.Site})
      *V = CopyOf(*V);
    Checks.push_back(C);
  }
}

void versionLoops(SmallVectorImpl<CheckedAccess> &Checks,
                  ScalarEvolution &Evolution, LoopInfo &Loops,
                  DominatorTree &Dominators) {
  SmallVector<Plan> Plans;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost())
      if (std::optional<Plan> Found = planLoop(*L, Checks, Evolution))
        Plans.push_back(std::move(*Found));
  // Bounds, and the tests of later loops, may use what a loop computes.
  for (const Plan &P : Plans)
    formLCSSA(*P.L, Dominators, &Loops, nullptr);
  for (const Plan &P : Plans)
    copyLoop(P, Checks, Loops, Dominators);
}

} // namespace cucheck

// Groups neighbouring accesses under one test. A branch before each would keep
// their loads from overlapping and from being joined into vectors.

#include "device/checks/bounds/guards/Steps.h"

#include "device/core/Convergence.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static constexpr size_t MaxChecks = 64;
/// The addresses of a batch's ranges are all held in registers at its test.
static constexpr size_t MaxBatchedRanges = 16;
/// How many instructions may lie between two accesses of a segment.
static constexpr unsigned MaxGap = 96;
static constexpr unsigned UncopiedFactor = 8;
static constexpr unsigned MaxHoistDepth = 24;

/// Whether threads may run different copies of \p I.
static bool canDuplicate(const Instruction &I) {
  if (isPureAssembly(I))
    return true;
  if (const auto *Call = dyn_cast<CallBase>(&I);
      Call && Call->isInlineAsm() && !Call->isConvergent()) {
    Effects Does = effectsOf(I);
    return !Does.Accesses.empty() && !Does.IsOpaque && !Does.IsFragment &&
           Does.Barrier == Sync::None;
  }
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return isa<IntrinsicInst>(Call) && !Call->isConvergent() &&
           Call->willReturn() && !Call->isLifetimeStartOrEnd();
  return !isa<AllocaInst>(I);
}

/// Collects what has to move for \p V to be available before \p First.
static bool planHoist(Value *V, Instruction &First,
                      SmallSetVector<Instruction *, 16> &Plan,
                      unsigned Depth = 0) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != First.getParent() || I->comesBefore(&First) ||
      Plan.contains(I))
    return true;
  if (Depth > MaxHoistDepth || I->mayReadOrWriteMemory() || !canDuplicate(*I) ||
      !isSafeToSpeculativelyExecute(I))
    return false;
  for (Value *Operand : I->operands())
    if (!planHoist(Operand, First, Plan, Depth + 1))
      return false;
  Plan.insert(I);
  return true;
}

/// Makes all that \p C is made from available before \p First, if it can.
static bool hoistOperands(const CheckedAccess &C, Instruction &First) {
  SmallSetVector<Instruction *, 16> Plan;
  for (Value *V : C.values())
    if (!planHoist(V, First, Plan))
      return false;
  for (Instruction *I : Plan)
    I->moveBefore(First.getIterator());
  return true;
}

/// Whether a debugger would jump back and forth if \p Next were tested with
/// \p First.
static bool isSeparateStep(const Instruction &First, const Instruction &Next) {
  const DISubprogram *Scope = First.getFunction()->getSubprogram();
  return First.getFunction()->hasOptNone() && Scope &&
         Scope->getUnit()->getEmissionKind() == DICompileUnit::FullDebug &&
         !(First.getDebugLoc() && Next.getDebugLoc() &&
           First.getDebugLoc().getLine() == Next.getDebugLoc().getLine());
}

/// Whether a later access can be tested before \p I.
static bool canTestAcross(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !isa<AllocaInst>(I);
  Effects Does = effectsOf(I);
  return (Call->isInlineAsm() || isa<IntrinsicInst>(Call)) && !Does.MayExit &&
         !Does.MayTrap && !Call->isLifetimeStartOrEnd();
}

/// A branch between such instructions would keep ptxas from interleaving them.
/// Where a failure is fatal they are not copied, and so can share a test.
static bool isInTensorPipeline(const Instruction &I) {
  Effects Does = effectsOf(I);
  return Does.MovesMatrix || Does.MultipliesMatrices ||
         (!Does.Accesses.empty() && Does.Accesses[0].Role == AccessRole::Copy);
}

static bool mayWriteShared(Instruction &I) {
  auto *Store = dyn_cast<StoreInst>(&I);
  return Store ? spacesOf(Store->getPointerOperand()).Shared
               : I.mayWriteToMemory() && !isa<LoadInst>(I);
}

/// Whether lanes may pass values through shared memory from \p First to \p
/// Last.
static bool mayExchange(Instruction &First, Instruction &Last) {
  auto Run = make_range(First.getIterator(), std::next(Last.getIterator()));
  return any_of(Run, accessesOnlyShared) && any_of(Run, mayWriteShared);
}

static bool tryToJoin(const CheckedAccess &First, const CheckedAccess &Last,
                      const CheckedAccess &Next, bool WillBeCopied) {
  auto Suits = [&](Instruction &I) {
    return !WillBeCopied || (First.IsFatal && isInTensorPipeline(I))
               ? canTestAcross(I)
               : canDuplicate(I);
  };
  if (Next.I->getParent() != First.I->getParent() || !Suits(*Next.I) ||
      Next.IsFatal != First.IsFatal || isSeparateStep(*First.I, *Next.I))
    return false;
  bool IsUncopied =
      !WillBeCopied || (First.IsFatal && isInTensorPipeline(*Next.I));
  unsigned Room = MaxGap * (IsUncopied ? UncopiedFactor : 1);
  for (Instruction *I = Last.I; I != Next.I; I = I->getNextNode())
    if (!Room-- || !Suits(*I))
      return false;
  // Lanes in different copies of a run would not see each other's writes.
  if (WillBeCopied && !First.IsFatal &&
      mustStayConverged(*First.I->getFunction()) &&
      mayExchange(*First.I, *Next.I))
    return false;
  return hoistOperands(Next, *First.I);
}

/// Moves the fatal checks of a wgmma up to the wgmma.fence before it. After a
/// branch between the two, ptxas would wait for each product by itself.
static void moveToFence(MutableArrayRef<CheckedAccess> Checks) {
  if (!Checks[0].IsFatal || Checks[0].Role != AccessRole::Multiplication)
    return;
  Instruction *Fence = Checks[0].I->getPrevNode();
  while (Fence && !Fence->mayHaveSideEffects())
    Fence = Fence->getPrevNode();
  if (Effects Does = Fence ? effectsOf(*Fence) : Effects();
      Does.IsWarpGroupMma && Does.Fence != MemoryScope::None &&
      all_of(Checks, [&](auto &C) { return hoistOperands(C, *Fence); }))
    for (CheckedAccess &C : Checks)
      C.I = Fence;
}

static Segment makeSegment(MutableArrayRef<CheckedAccess> Checks,
                           SmallVector<Range, 2> Ranges,
                           ScalarEvolution &Evolution) {
  MapVector<Value *, Align> Witnesses;
  for (const CheckedAccess &C : Checks)
    if (Value *Witness = alignmentWitness(C, Evolution))
      Witnesses[Witness] = std::max(Witnesses[Witness], C.Alignment);

  IRBuilder<> B(Checks.front().I);
  SmallVector<Value *> Tests;
  for (auto [Witness, Alignment] : Witnesses)
    Tests.push_back(B.CreateIsNull(B.CreateAnd(
        B.CreatePtrToInt(Witness, B.getInt32Ty()), Alignment.value() - 1)));
  for (const Range &R : Ranges)
    Tests.push_back(R.emitTest(B));
  return {Checks, B.CreateAnd(Tests), std::move(Ranges)};
}

/// How many of \p Checks, from the first on, belong to one instruction.
static size_t sameInstruction(ArrayRef<CheckedAccess> Checks) {
  return Checks
      .take_while([&](const CheckedAccess &C) { return C.I == Checks[0].I; })
      .size();
}

void splitLongBlocks(Function &F) {
  constexpr size_t MaxLength = 2000;
  for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
    SmallVector<Instruction *, 0> Body(make_pointer_range(
        make_range(Block->getFirstNonPHIOrDbgOrAlloca(), Block->end())));
    // From the end, so that each instruction moves only once.
    for (size_t End = Body.size(); End > 2 * MaxLength; End -= MaxLength)
      Block->splitBasicBlock(Body[End - MaxLength]);
  }
}

SmallVector<Segment, 0> formSegments(MutableArrayRef<CheckedAccess> Checks,
                                     ScalarEvolution &Evolution,
                                     Grouping Kind) {
  bool WillBeCopied = Kind != Grouping::Batched;
  size_t Most = Kind == Grouping::None
                    ? 1
                    : MaxChecks * (WillBeCopied ? 1 : UncopiedFactor);
  SmallVector<Segment, 0> Segments;
  while (!Checks.empty()) {
    size_t Count = 0;
    SmallVector<Range, 2> Ranges;
    auto Take = [&](ArrayRef<CheckedAccess> Next) {
      for (const CheckedAccess &C : Next)
        addToRanges(C, Ranges, Evolution);
      Count += Next.size();
    };
    Take(Checks.take_front(sameInstruction(Checks)));
    moveToFence(Checks.take_front(Count));
    bool IsUniform = all_equal(map_range(Checks.take_front(Count),
                                         std::mem_fn(&CheckedAccess::IsFatal)));
    while (IsUniform && Count < std::min(Checks.size(), Most) &&
           (WillBeCopied || Ranges.size() < MaxBatchedRanges)) {
      ArrayRef<CheckedAccess> Next = Checks.drop_front(Count);
      Next = Next.take_front(sameInstruction(Next));
      if (!all_of(Next, [&](const CheckedAccess &C) {
            return tryToJoin(Checks.front(), Checks[Count - 1], C,
                             WillBeCopied);
          }))
        break;
      Take(Next);
    }
    Segments.push_back(
        makeSegment(Checks.take_front(Count), std::move(Ranges), Evolution));
    Checks = Checks.drop_front(Count);
  }
  return Segments;
}

} // namespace cucheck

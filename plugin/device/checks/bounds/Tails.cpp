// Tail tracking in a fast clone, whose writes have no tests that could fail at
// a buffer's last byte. Each thread notes whether one of them ends there:
//
//   out[i] = v;   hit |= &out[i + 1] == end;   ...   if (hit) tell the host

#include "device/checks/bounds/Bounds.h"

#include "cucheck/abi/Kernels.h"
#include "device/checks/bounds/guards/Steps.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cucheck {

/// With more, the comparisons would cost more than the general clone's first
/// launches do.
static constexpr size_t MaxComparisons = 24;

namespace {

/// The writes through one slot. In each block, only the last of those at
/// constant distances can reach the end.
struct SlotWrites {
  MapVector<BasicBlock *, SmallVector<Range, 2>> Ranges;
  size_t Count = 0;
};

} // namespace

/// Returns the flag, as a variable.
static AllocaInst *emitComparisons(Function &F, const SlotWrites &Writes,
                                   Value *Launch, DeviceRuntime &Runtime) {
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Hit = B.CreateAlloca(B.getInt1Ty());
  B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  B.CreateStore(B.getFalse(), Hit);
  const Bounds &Object = Writes.Ranges.front().second.front().Leader->Object;
  auto Low = [&](Value *V) { return B.CreateTrunc(V, B.getInt32Ty()); };
  for (const auto &[Block, Ranges] : Writes.Ranges)
    for (const Range &R : Ranges) {
      B.SetInsertPoint(R.Leader->I);
      Value *End = B.CreateAdd(Low(Object.Lo), Low(Object.Length));
      Value *Ends = B.CreateICmpEQ(Low(addressOf(B, R.Leader->Pointer)),
                                   B.CreateSub(End, B.getInt32(R.End)));
      B.CreateStore(B.CreateOr(B.CreateLoad(B.getInt1Ty(), Hit), Ends), Hit);
    }
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator())) {
      B.SetInsertPoint(Block.getTerminator());
      ensureLocation(B);
      Runtime.call(B, "tail",
                   {B.CreateLoad(B.getInt1Ty(), Hit), Object.Origin, Launch});
    }
  return Hit;
}

/// Whether a thread of \p F may write or end where no comparison is made.
static bool leavesUnseen(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && runtimeCallName(I).empty() &&
           (effectsOf(I).MayExit ||
            (!Call->isInlineAsm() && !isa<IntrinsicInst>(Call) &&
             any_of(Call->args(), [](Value *V) {
               return V->getType()->isPointerTy() && spacesOf(V).Global;
             })));
  });
}

void watchTails(Function &F, ArrayRef<CheckedAccess> Checks,
                Provenance &Pointers, FunctionAnalysisManager &Analyses,
                DeviceRuntime &Runtime) {
  if (leavesUnseen(F))
    return;
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  auto IsSlot = [](Value *Root) { return asParameterWord(Root).has_value(); };
  // By the start of the slot's bounds.
  MapVector<Value *, SlotWrites> BySlot;
  for (const CheckedAccess &C : Checks) {
    if (!(C.Flags & abi::Writes) || C.isRelative())
      continue;
    auto Roots = findRoots(C.Pointer);
    bool IsPlain = Roots.size() == 1 && C.constantSize() && !isPtx(*C.I);
    for (Value *Root : make_filter_range(Roots, IsSlot)) {
      SlotWrites &Writes = BySlot[Pointers.boundsOf(Root).Lo];
      if (!IsPlain)
        Writes.Count = MaxComparisons + 1;
      if (Writes.Count > MaxComparisons)
        continue;
      auto &Ranges = Writes.Ranges[C.I->getParent()];
      Writes.Count -= Ranges.size();
      addToRanges(C, Ranges, Evolution);
      Writes.Count += Ranges.size();
    }
  }

  SmallVector<AllocaInst *> Flags;
  for (const auto &[Lo, Writes] : BySlot)
    if (Writes.Count <= MaxComparisons) {
      Flags.push_back(
          emitComparisons(F, Writes, Pointers.caller().Launch, Runtime));
      Pointers.markSlots(Writes.Ranges.front().second.front().Leader->Pointer,
                         abi::KernelSlot::WatchesTail);
    }
  PromoteMemToReg(Flags, Analyses.getResult<DominatorTreeAnalysis>(F));
}

} // namespace cucheck

// Adds the placeholders of the race and barrier checks to a function.

#include "device/checks/race/Race.h"

#include "device/checks/shadow/RacePlacement.h"
#include "device/model/Accesses.h"
#include "device/model/Effects.h"
#include "device/model/Ordering.h"
#include "device/model/Roots.h"
#include "device/model/ShadowPlaceholders.h"
#include "device/model/Target.h"
#include "device/model/UsedBytes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace cucheck {

/// Threads may reach __barrier_sync from different places. Cooperative groups
/// builds a block's sync() on it, and that all threads must reach alike.
static bool mustBeReachedByAll(const Instruction &I, const SourceFacts &Facts) {
  Effects Does = effectsOf(I);
  return isa<IntrinsicInst>(I) && Does.Barrier == Sync::Block &&
         (Does.IsAligned || comesFrom(I, Library::CooperativeGroups, Facts));
}

/// The size and the start of the row of a matrix that this lane is to check.
static std::pair<Value *, Value *>
emitOwnRow(IRBuilder<> &B, Value *Start, const MemoryOperand::Matrix &Shape) {
  Value *Lane =
      B.CreateZExt(B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}),
                   B.getInt64Ty());
  Value *Bits = B.CreateMul(B.CreateZExt(Shape.Stride, B.getInt64Ty()),
                            B.CreateMul(Lane, B.getInt64(Shape.Bits)));
  return {B.CreateSelect(B.CreateICmpULT(Lane, B.getInt64(Shape.Rows)),
                         B.getInt64(Shape.Width * Shape.Bits / 8),
                         B.getInt64(0)),
          B.CreatePtrAdd(Start, B.CreateLShr(Bits, 3))};
}

uint64_t sharedWriteUnit(Module &M) {
  uint64_t Unit = 4;
  SmallVector<Access, 0> Accesses;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      addPlainAccesses(I, Accesses);
  for (const Access &A : Accesses) {
    auto *Fixed = dyn_cast<ConstantInt>(A.Size);
    uint64_t Own =
        MinAlign(Fixed ? Fixed->getZExtValue() : 1, A.Alignment.value());
    if (Own < Unit && A.Flags & abi::Writes && spacesOf(A.Pointer).Shared)
      Unit = Own;
  }
  return Unit;
}

void addRacePlaceholders(Function &F, const SourceFacts &Facts,
                         const Exemptions &Exempt, uint64_t Unit) {
  UsedBytes Used(/*SeesAllCalls=*/!Facts.IsRelocatable);
  SmallVector<Access, 0> Accesses = findAccesses(F).Known;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  bool HasFence = any_of(instructions(F), isFence);
  auto Updating = findCompoundUpdates(Accesses, Dominators);
  // The placeholders of stores would count as uses of the loaded bytes, so this
  // comes first.
  DenseMap<const Access *, ByteRuns> UsedParts;
  for (const Access &A : Accesses)
    if (A.Flags == abi::Reads && spacesOf(A.Pointer).Shared)
      if (std::optional<ByteRuns> Runs = Used.of(*A.I, Unit))
        UsedParts[&A] = std::move(*Runs);
  SmallSetVector<Instruction *, 4> Polls;
  for (const Access &A : Accesses)
    if (A.Flags & abi::Reads && (HasFence || !Updating.contains(A.I)) &&
        A.Role == AccessRole::Plain &&
        (A.Flags & abi::Atomic || A.I->isVolatile() ||
         effectsOf(*A.I).IsAtomic) &&
        !spacesOf(A.Pointer).isLocal() && isPoll(*A.I, Loops, HasFence))
      Polls.insert(A.I);
  for (Instruction *I : Polls) {
    IRBuilder<> B(I->getNextNode());
    ShadowPlaceholder{ShadowEvent::Poll, B.getInt32(0)}.emit(B);
  }

  for (const Access &A : Accesses) {
    Spaces In = spacesOf(A.Pointer);
    bool Writes = A.Flags & abi::Writes;
    bool IsAtomic =
        A.Flags & abi::Atomic || effectsOf(*A.I).IsAtomic ||
        Updating.contains(A.I) ||
        (A.I->isVolatile() && (Writes ? !Polls.empty() : Polls.contains(A.I)));
    Effects Does = effectsOf(*A.I);
    // Pipelines.cpp sees to mbarriers, bulk copies and wgmma.
    if ((Writes ? In.isLocal() : !In.Shared || IsAtomic) || A.IsMapped ||
        (A.Role != AccessRole::Plain && A.Role != AccessRole::Copy) ||
        Does.UsesMbarrier ||
        (Does.Barrier == Sync::Warp &&
         !(In.Shared && (Does.MovesMatrix || A.IsStrided))) ||
        Exempt.cover(*A.I))
      continue;
    IRBuilder<> B(
        placeOfAccess(*A.I, Dominators, Loops, /*StopsAtFlags=*/false));
    B.SetCurrentDebugLocation(A.I->getDebugLoc());
    Value *Written = Writes && In.Shared ? foldedValue(B, *A.I) : nullptr;
    auto Emit = [&](Value *Size, Value *Pointer) {
      ShadowPlaceholder N{ShadowEvent::Access, Size, Pointer, Written};
      N.Detail = (A.Flags | (IsAtomic ? abi::Atomic : 0)) >> 8;
      N.Flags = Written ? ShadowPlaceholder::HasValue : 0;
      // A matrix belongs to the whole warp.
      if (authorOf(*A.I, Facts) != Author::User || Does.Barrier == Sync::Warp)
        N.Flags |= ShadowPlaceholder::IsLibrary;
      if (A.Role == AccessRole::Copy)
        N.Flags |= ShadowPlaceholder::IsCopy;
      N.emit(B);
    };
    auto Parts = UsedParts.find(&A);
    if (A.IsStrided)
      std::apply(Emit, emitOwnRow(B, A.Pointer, *Does.Accesses[0].Shape));
    else if (Parts == UsedParts.end())
      Emit(B.CreateZExt(A.Size, B.getInt64Ty()), A.Pointer);
    else
      for (auto [Offset, Size] : Parts->second)
        Emit(B.getInt64(Size), B.CreatePtrAdd(A.Pointer, B.getInt64(Offset)));
  }

  markUniformBarriers(F);
  if (hasUniformBarriers(F))
    return;
  SmallVector<Instruction *> Barriers;
  for (Instruction &I : instructions(F))
    if (mustBeReachedByAll(I, Facts) && !Exempt.cover(I))
      Barriers.push_back(&I);
  auto Twins = findTwinBarriers(Barriers, Dominators);
  for (Instruction *I : Barriers) {
    IRBuilder<> B(I);
    // The function may yet be inlined into another.
    uint32_t Family = 0;
    if (Instruction *First = Twins.lookup(I))
      Family =
          xxh3_64bits(F.getName()) + (find(Barriers, First) - Barriers.begin());
    ShadowPlaceholder{ShadowEvent::Barrier, B.getInt32(Family)}.emit(B);
  }
}

} // namespace cucheck

#include "device/shadow/RaceNotes.h"

#include "device/Accesses.h"
#include "device/Updates.h"
#include "device/shadow/Notes.h"
#include "device/shadow/Syncs.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

static bool isFence(const Instruction &I) {
  return isa<FenceInst>(I) || ptxOf(I).contains("membar") ||
         ptxOf(I).contains("fence");
}

/// Whether \p I is a load or a store that is meant to be seen by other threads
/// at any time.
static bool isAtomicMove(const Instruction &I) {
  StringRef Text = ptxOf(I);
  return I.isAtomic() || Text.contains(".relaxed") ||
         Text.contains(".acquire") || Text.contains(".release") ||
         Text.contains(".volatile");
}

/// Whether the thread may go by what \p Read gives to tell that another has
/// done its part: it spins on it, or tests it for a certain value. A ticket
/// that is only compared with a capacity is no such signal.
static bool isPoll(Instruction &Read, const LoopInfo &Loops, bool HasFence) {
  constexpr size_t MaxFollowed = 48;
  SmallSetVector<std::pair<Instruction *, unsigned>, 16> Derived;
  Derived.insert({&Read, isa<AtomicCmpXchgInst>(Read)});
  for (size_t Next = 0; Next < std::min(Derived.size(), MaxFollowed); ++Next) {
    auto [I, IsMatched] = Derived[Next];
    if (isa<BranchInst, SwitchInst>(I)) {
      const Loop *L = Loops.getLoopFor(I->getParent());
      if (IsMatched || HasFence ||
          (L && L->contains(&Read) && L->isLoopExiting(I->getParent())))
        return true;
    }
    auto *Comparison = dyn_cast<ICmpInst>(I);
    IsMatched |= (Comparison && Comparison->isEquality()) ||
                 (isa<TruncInst>(I) && I->getType()->isIntegerTy(1));
    for (User *U : I->users())
      if (!isa<GetElementPtrInst, StoreInst>(U) && !asNote(*U))
        Derived.insert({cast<Instruction>(U), IsMatched});
  }
  return false;
}

/// What \p I writes, folded into 32 bits, or null.
static Value *foldedValue(IRBuilder<> &B, Instruction &I) {
  Value *Bits = nullptr;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    Bits = bitsOf(B, Store->getValueOperand());
  else if (auto *Fill = dyn_cast<MemSetInst>(&I))
    Bits = Fill->getValue();
  if (!Bits)
    return nullptr;
  Value *Folded = B.CreateZExtOrTrunc(Bits, B.getInt32Ty());
  for (unsigned Done = 32; Done < Bits->getType()->getIntegerBitWidth();
       Done += 32)
    Folded =
        B.CreateAdd(B.CreateMul(Folded, B.getInt32(31)),
                    B.CreateTrunc(B.CreateLShr(Bits, Done), B.getInt32Ty()));
  return Folded;
}

static IRBuilder<> builderAfter(Instruction &I) {
  return IRBuilder<>(I.getNextNode());
}

/// __barrier_sync by itself may be reached from different places.
static bool mustBeReachedByAll(const Instruction &I) {
  if (!isa<IntrinsicInst>(I) || syncOf(I) != Sync::Block)
    return false;
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    if (At->getFilename().contains("cooperative_groups"))
      return true;
  return ptxOf(I).contains(".aligned");
}

void addRaceNotes(Function &F, Authors &Who, const Exemptions &Exempt) {
  SmallVector<Access, 0> Accesses = findAccesses(F).Known;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  bool HasFence = any_of(instructions(F), isFence);
  auto Updating = findCompoundUpdates(Accesses, Dominators);
  SmallSetVector<Instruction *, 4> Polls;
  for (const Access &A : Accesses)
    if (A.Flags & abi::Reads && (HasFence || !Updating.contains(A.I)) &&
        (A.Flags & abi::Atomic || A.I->isVolatile() || isAtomicMove(*A.I)) &&
        !spacesOf(A.Pointer).isLocal() && isPoll(*A.I, Loops, HasFence))
      Polls.insert(A.I);
  for (Instruction *I : Polls) {
    IRBuilder<> B = builderAfter(*I);
    Note{Note::Kind::Poll, B.getInt32(0)}.emit(B);
  }

  for (const Access &A : Accesses) {
    Spaces In = spacesOf(A.Pointer);
    bool Writes = A.Flags & abi::Writes;
    bool IsAtomic =
        A.Flags & abi::Atomic || isAtomicMove(*A.I) || Updating.contains(A.I) ||
        (A.I->isVolatile() && (Writes ? !Polls.empty() : Polls.contains(A.I)));
    // What a warp does as one, or a barrier to its own word, is no thread's.
    bool IsCollective =
        syncOf(*A.I) == Sync::SomeLanes || ptxOf(*A.I).contains("mbarrier");
    if ((Writes ? In.isLocal() : !In.Shared || IsAtomic) || IsCollective ||
        Exempt.cover(*A.I))
      continue;
    IRBuilder<> B = builderAfter(*A.I);
    B.SetCurrentDebugLocation(A.I->getDebugLoc());
    Value *Written = Writes && In.Shared ? foldedValue(B, *A.I) : nullptr;
    Note{Note::Kind::Access,
         B.CreateZExt(A.Size, B.getInt64Ty()),
         A.Pointer,
         Written,
         static_cast<uint8_t>((A.Flags | (IsAtomic ? abi::Atomic : 0)) >> 8),
         static_cast<uint8_t>(
             (Who.of(*A.I) == Author::User ? 0 : Note::IsLibrary) |
             (Written ? Note::HasValue : 0))}
        .emit(B);
  }

  for (Instruction &I : instructions(F))
    if (mustBeReachedByAll(I) && !Exempt.cover(I)) {
      IRBuilder<> B(&I);
      Note{Note::Kind::Barrier, B.getInt32(0)}.emit(B);
    }
}

} // namespace cucheck

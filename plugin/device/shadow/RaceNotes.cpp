#include "device/shadow/RaceNotes.h"

#include "device/Accesses.h"
#include "device/Updates.h"
#include "device/UsedBytes.h"
#include "device/shadow/Moves.h"
#include "device/shadow/Notes.h"
#include "device/shadow/Syncs.h"
#include "device/shadow/UniformBarriers.h"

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

/// The nearest block that each use of \p Read comes after the start of, or null
/// if it has none.
static BasicBlock *blockOfUses(LoadInst &Read,
                               const DominatorTree &Dominators) {
  BasicBlock *Common = nullptr;
  SmallSetVector<Instruction *, 8> Copies;
  Copies.insert(&Read);
  for (size_t Next = 0; Next < Copies.size(); ++Next)
    for (Use &U : Copies[Next]->uses()) {
      auto *By = cast<Instruction>(U.getUser());
      auto *Phi = dyn_cast<PHINode>(By);
      if (!Phi && isMove(U)) {
        Copies.insert(By);
      } else if (!asNote(*By) && !isForDebugger(U)) {
        BasicBlock *In = Phi ? Phi->getIncomingBlock(U) : By->getParent();
        Common =
            Common ? Dominators.findNearestCommonDominator(Common, In) : In;
      }
    }
  return Common;
}

/// Whether the thread may synchronise on its way from \p Read to \p Target.
static bool maySyncBetween(Instruction &Read, BasicBlock &Target) {
  constexpr size_t MaxBlocks = 32;
  auto MaySync = [](Instruction &I) {
    std::optional<Note> N = asNote(I);
    return syncOf(I) != Sync::None || (N && N->What == Note::Kind::Poll) ||
           (isa<CallBase>(I) && !isa<IntrinsicInst>(I));
  };
  SmallSetVector<BasicBlock *, 8> Between;
  Between.insert_range(predecessors(&Target));
  for (size_t Next = 0; Next < Between.size(); ++Next) {
    BasicBlock *Block = Between[Next];
    bool IsFirst = Block == Read.getParent();
    if (Next == MaxBlocks ||
        std::any_of(IsFirst ? Read.getIterator() : Block->begin(), Block->end(),
                    MaySync))
      return true;
    if (!IsFirst)
      Between.insert_range(predecessors(Block));
  }
  return false;
}

/// Where the note of \p Access goes. A value that is loaded by all threads and
/// used by some races only in those. Between two synchronisations, it makes no
/// difference when an access is checked.
static Instruction *placeOfAccessNote(Instruction &Access,
                                      const DominatorTree &Dominators,
                                      const LoopInfo &Loops) {
  auto *Read = dyn_cast<LoadInst>(&Access);
  BasicBlock *Target = Read ? blockOfUses(*Read, Dominators) : nullptr;
  for (; Target && Target != Access.getParent();
       Target = Dominators[Target]->getIDom()->getBlock())
    if (const Loop *L = Loops.getLoopFor(Target);
        (!L || L->contains(&Access)) && !maySyncBetween(Access, *Target))
      return &*Target->getFirstInsertionPt();
  return Access.getNextNode();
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

void addRaceNotes(Function &F, Authors &Who, const Exemptions &Exempt,
                  UsedBytes Used, uint64_t Unit) {
  SmallVector<Access, 0> Accesses = findAccesses(F).Known;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  bool HasFence = any_of(instructions(F), isFence);
  auto Updating = findCompoundUpdates(Accesses, Dominators);
  // The notes of stores compute with their values, so this comes first.
  DenseMap<const Access *, ByteRuns> UsedParts;
  for (const Access &A : Accesses)
    if (A.Flags == abi::Reads && spacesOf(A.Pointer).Shared)
      if (std::optional<ByteRuns> Runs = Used.of(*A.I, Unit))
        UsedParts[&A] = std::move(*Runs);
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
    IRBuilder<> B(placeOfAccessNote(*A.I, Dominators, Loops));
    B.SetCurrentDebugLocation(A.I->getDebugLoc());
    Value *Written = Writes && In.Shared ? foldedValue(B, *A.I) : nullptr;
    auto Emit = [&](Value *Size, Value *Pointer) {
      Note{Note::Kind::Access,
           Size,
           Pointer,
           Written,
           static_cast<uint8_t>((A.Flags | (IsAtomic ? abi::Atomic : 0)) >> 8),
           static_cast<uint8_t>(
               (Who.of(*A.I) == Author::User ? 0 : Note::IsLibrary) |
               (Written ? Note::HasValue : 0))}
          .emit(B);
    };
    auto Parts = UsedParts.find(&A);
    if (Parts == UsedParts.end())
      Emit(B.CreateZExt(A.Size, B.getInt64Ty()), A.Pointer);
    else
      for (auto [Offset, Size] : Parts->second)
        Emit(B.getInt64(Size), B.CreatePtrAdd(A.Pointer, B.getInt64(Offset)));
  }

  markUniformBarriers(F);
  if (hasUniformBarriers(F))
    return;
  for (Instruction &I : instructions(F))
    if (mustBeReachedByAll(I) && !Exempt.cover(I)) {
      IRBuilder<> B(&I);
      Note{Note::Kind::Barrier, B.getInt32(0)}.emit(B);
    }
}

} // namespace cucheck

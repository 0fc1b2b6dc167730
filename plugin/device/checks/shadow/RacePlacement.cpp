#include "device/checks/shadow/RacePlacement.h"

#include "device/model/Accesses.h"
#include "device/model/Moves.h"
#include "device/model/ShadowPlaceholders.h"
#include "device/model/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

bool isPoll(Instruction &Read, const LoopInfo &Loops, bool HasFence) {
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
      if (!isa<GetElementPtrInst, StoreInst>(U) && !asShadowPlaceholder(*U))
        Derived.insert({cast<Instruction>(U), IsMatched});
  }
  return false;
}

static Value *fold(IRBuilder<> &B, Value *Folded, Value *Bits) {
  for (unsigned Done = 0; Done < Bits->getType()->getIntegerBitWidth();
       Done += 32) {
    Value *Word = B.CreateZExtOrTrunc(Done ? B.CreateLShr(Bits, Done) : Bits,
                                      B.getInt32Ty());
    Folded =
        Folded ? B.CreateAdd(B.CreateMul(Folded, B.getInt32(31)), Word) : Word;
  }
  return Folded;
}

Value *foldedValue(IRBuilder<> &B, Instruction &I) {
  SmallVector<Value *, 4> Written;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    Written = {Store->getValueOperand()};
  else if (auto *Fill = dyn_cast<MemSetInst>(&I))
    Written = {Fill->getValue()};
  else if (isPtx(I))
    Written = storedOperands(I);
  Value *Folded = nullptr;
  for (Value *Each : Written)
    if (Value *Bits = bitsOf(B, Each))
      Folded = fold(B, Folded, Bits);
  return Folded;
}

/// The nearest common dominator of the uses of \p Read, or null if it has none.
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
      } else if (!asShadowPlaceholder(*By) && !isForDebugger(U)) {
        BasicBlock *In = Phi ? Phi->getIncomingBlock(U) : By->getParent();
        Common =
            Common ? Dominators.findNearestCommonDominator(Common, In) : In;
      }
    }
  return Common;
}

/// Whether the thread may synchronise on its way from \p Read to \p Target.
static bool maySyncBetween(Instruction &Read, BasicBlock &Target,
                           bool StopsAtFlags) {
  constexpr size_t MaxBlocks = 32;
  auto MaySync = [&](Instruction &I) {
    std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I);
    Effects Does = effectsOf(I);
    return Does.Barrier != Sync::None || !Does.Steps.empty() ||
           Does.hasAsynchronousAccess() ||
           (StopsAtFlags &&
            (Does.Fence != MemoryScope::None || Does.IsAtomic ||
             I.isVolatile() || (N && N->What == ShadowEvent::GridSync) ||
             any_of(Does.Accesses,
                    [](auto &A) { return A.Flags & abi::Atomic; }))) ||
           (N && N->What == ShadowEvent::Poll) ||
           (isa<CallBase>(I) && !isa<IntrinsicInst>(I) &&
            runtimeCallName(I).empty());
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

Instruction *placeOfAccess(Instruction &Access, const DominatorTree &Dominators,
                           const LoopInfo &Loops, bool StopsAtFlags) {
  // Once one lane is past a warp's access, all lanes have made it.
  if (effectsOf(Access).Barrier == Sync::Warp)
    return &Access;
  auto *Read = dyn_cast<LoadInst>(&Access);
  BasicBlock *Target = Read ? blockOfUses(*Read, Dominators) : nullptr;
  for (; Target && Target != Access.getParent();
       Target = Dominators[Target]->getIDom()->getBlock())
    if (const Loop *L = Loops.getLoopFor(Target);
        (!L || L->contains(&Access)) &&
        !maySyncBetween(Access, *Target, StopsAtFlags))
      return &*Target->getFirstInsertionPt();
  return Access.getNextNode();
}

} // namespace cucheck

// A lane that has exited need not come to a warp function. But one that skips
// the function and then stores something was alive, and should have come:
//
//   if (x > 0) count = __popc(__ballot_sync(~0, true));
//   out[i] = count;

#include "device/checks/warp/Warp.h"
#include "device/model/Accesses.h"
#include "device/model/ShadowPlaceholders.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"

using namespace llvm;

namespace cucheck {

static bool storesToMemory(Instruction &I) {
  SmallVector<Access, 2> Accesses;
  addPlainAccesses(I, Accesses);
  return any_of(Accesses, [](const Access &A) {
    return A.Flags & abi::Writes && !spacesOf(A.Pointer).isLocal();
  });
}

void markBypasses(ArrayRef<Instruction *> Operations) {
  if (Operations.empty())
    return;
  Function &F = *Operations[0]->getFunction();
  DominatorTree Before(F);
  PostDominatorTree After(F);
  LoopInfo Loops(Before);
  auto IsSureToStoreAfter = [&](BasicBlock *Block, const Loop *Within) {
    for (auto *Node = After[Block]->getIDom();
         Node && Node->getBlock() &&
         (!Within || Within->contains(Node->getBlock()));
         Node = Node->getIDom())
      if (any_of(*Node->getBlock(), storesToMemory))
        return true;
    return false;
  };
  DenseMap<BasicBlock *, Value *> Forks;
  for (Instruction *I : Operations) {
    BasicBlock *Own = I->getParent(), *Outermost = nullptr;
    const Loop *Around = Loops.getLoopFor(Own);
    // Lanes may leave a loop at different times, and exit later.
    for (auto *Node = Before[Own]->getIDom();
         Node && (!Around || Around->contains(Node->getBlock()));
         Node = Node->getIDom())
      if (BasicBlock *Block = Node->getBlock();
          Loops.getLoopFor(Block) == Around && !After.dominates(Own, Block) &&
          IsSureToStoreAfter(Block, Around))
        Outermost = Block;
    if (!Outermost)
      continue;
    IRBuilder<> B(Outermost->getTerminator());
    Value *&Fork = Forks[Outermost];
    if (!Fork)
      Fork = ShadowPlaceholder{ShadowEvent::Fork, B.getInt32(0)}.emitOpaque(B);
    B.SetInsertPoint(I);
    ShadowPlaceholder{ShadowEvent::Bypass, Fork}.emit(B);
  }
}

} // namespace cucheck

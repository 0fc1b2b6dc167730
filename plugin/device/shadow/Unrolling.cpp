#include "device/shadow/Unrolling.h"

#include "device/shadow/Syncs.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cucheck {

static bool holdsBarrier(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(
        *Block, [](const Instruction &I) { return syncOf(I) == Sync::Block; });
  });
}

void dropUnrollingOfTiles(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (L->getLoopID() && !L->isInnermost() && holdsBarrier(*L))
      L->setLoopID(makePostTransformationMetadata(
          F.getContext(), L->getLoopID(),
          {"llvm.loop.unroll.enable", "llvm.loop.unroll.full"}, {}));
}

} // namespace cucheck

#include "host/HostPass.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace cucheck {

void dropUnrollPragmas(Module &M) {
  // A loop with several back edges has one identifier on all of them.
  DenseMap<MDNode *, MDNode *> Replacements;
  for (Function &F : M)
    for (BasicBlock &Block : F) {
      Instruction *End = Block.getTerminator();
      MDNode *Old = End->getMetadata(LLVMContext::MD_loop);
      if (!Old)
        continue;
      MDNode *&New = Replacements[Old];
      if (!New)
        New = makePostTransformationMetadata(
            M.getContext(), Old,
            {"llvm.loop.unroll.enable", "llvm.loop.unroll.full"}, {});
      End->setMetadata(LLVMContext::MD_loop, New);
    }
}

} // namespace cucheck

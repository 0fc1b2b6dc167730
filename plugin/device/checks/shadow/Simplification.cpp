#include "device/checks/shadow/Simplification.h"

#include "device/model/Effects.h"
#include "device/model/Roots.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cucheck {

static bool holdsBarrier(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(*Block, [](const Instruction &I) {
      return effectsOf(I).Barrier == Sync::Block;
    });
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

static void splitCopy(MemTransferInst &Copy) {
  constexpr uint64_t Widest = 16, MaxPieces = 32;
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (!Length || !(spacesOf(Copy.getRawDest()).hasShadow() ||
                   spacesOf(Copy.getRawSource()).hasShadow()))
    return;
  uint64_t Size = Length->getZExtValue();
  Align Unit = commonAlignment(std::min(Copy.getDestAlign().valueOrOne(),
                                        Copy.getSourceAlign().valueOrOne()),
                               MinAlign(Size, Widest));
  if (Size / Unit.value() > MaxPieces)
    return;
  IRBuilder<> B(&Copy);
  Type *T = B.getIntNTy(8 * Unit.value());
  if (Unit == Widest)
    T = FixedVectorType::get(B.getInt32Ty(), Widest / 4);
  auto At = [&](Value *Start, uint64_t Number) {
    return B.CreateConstGEP1_64(T, Start, Number);
  };
  SmallVector<Value *> Pieces;
  for (uint64_t I = 0; I < Size / Unit.value(); ++I)
    Pieces.push_back(B.CreateAlignedLoad(T, At(Copy.getRawSource(), I), Unit,
                                         Copy.isVolatile()));
  for (auto [I, Piece] : enumerate(Pieces))
    B.CreateAlignedStore(Piece, At(Copy.getRawDest(), I), Unit,
                         Copy.isVolatile());
  Copy.eraseFromParent();
}

void splitCopies(Function &F, const SourceFacts &Facts) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Copy = dyn_cast<MemTransferInst>(&I);
        Copy && authorOf(I, Facts) == Author::User)
      splitCopy(*Copy);
}

void turnExitsIntoReturns(Function &Kernel) {
  if (any_of(instructions(Kernel),
             [](Instruction &I) { return effectsOf(I).IsFragment; }))
    return;
  for (BasicBlock &Block : Kernel) {
    auto Exit =
        find_if(Block, [](Instruction &I) { return effectsOf(I).IsExit; });
    if (Exit == Block.end())
      continue;
    changeToUnreachable(&*Exit);
    ReplaceInstWithInst(Block.getTerminator(),
                        ReturnInst::Create(Kernel.getContext()));
  }
  EliminateUnreachableBlocks(Kernel);
}

} // namespace cucheck

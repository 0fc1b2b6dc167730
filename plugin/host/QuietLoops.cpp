// Keeps host loops fast under the init and race checks. Most of them run while
// the host has no unwritten bytes and no stream is using its memory, and then
// there is nothing to find:
//
//   loop               =>    if (the runtime has nothing to look for)
//                              a copy of the loop that gets no checks
//                            else
//                              loop

#include "host/HostPass.h"

#include "cucheck/abi/Order.h"
#include "cucheck/abi/Shadow.h"
#include "host/Hooks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral QuietMark = "cucheck.quiet";

bool isInQuietLoop(const Instruction &I) { return I.hasMetadata(QuietMark); }

/// False if \p I may give the runtime something to look for, or learn that
/// another thread has.
static bool keepsQuiet(const Instruction &I,
                       const TargetLibraryInfoImpl &Library) {
  if (I.isAtomic() || I.isVolatile() || I.isEHPad() ||
      isa<InvokeInst, CallBrInst, AllocaInst>(I) || I.getType()->isTokenTy())
    return false;
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return true;
  const Function *Callee = Call->getCalledFunction();
  LibFunc Known{};
  // Of the C library, this leaves the likes of sqrt and memcmp.
  return Callee && Callee->isDeclaration() &&
         (Callee->isIntrinsic() ||
          (Library.getLibFunc(*Callee, Known) && Callee->willReturn() &&
           Callee->doesNotFreeMemory()));
}

static bool isWorthCopying(const Loop &L,
                           const TargetLibraryInfoImpl &Library) {
  constexpr size_t MaxInstructions = 2000;
  size_t Count = 0;
  bool TouchesMemory = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (++Count > MaxInstructions || !keepsQuiet(I, Library))
        return false;
      TouchesMemory |= isa<LoadInst, StoreInst, MemIntrinsic>(I);
    }
  return TouchesMemory && L.isSafeToClone();
}

static Value *emitIsQuiet(IRBuilder<> &B, Hooks &Runtime,
                          const SourceFacts &Facts) {
  using abi::order::Pending;
  SmallVector<Value *, 2> Words;
  if (Facts.CheckInit)
    Words.push_back(
        Runtime.load(B, abi::shadow::HostMaskSymbol, sizeof(uint64_t)));
  if (Facts.CheckRace)
    Words.push_back(Runtime.load(B, abi::order::PendingSymbol, sizeof(Pending),
                                 offsetof(Pending, Touched) +
                                     offsetof(abi::order::Hull, Length)));
  return B.CreateIsNull(B.CreateOr(Words));
}

/// \p L has a preheader, and its values leave it only through phis.
static void copyLoop(Loop &L, Hooks &Runtime, const SourceFacts &Facts) {
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : L.blocks())
    Copies[Block] = Blocks.emplace_back(
        CloneBasicBlock(Block, Copies, ".quiet", Block->getParent()));
  remapInstructionsInBlocks(Blocks, Copies);
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      I.setMetadata(QuietMark, MDNode::get(I.getContext(), {}));

  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned N = 0, Count = Phi.getNumIncomingValues(); N < Count; ++N)
        if (Value *From = Copies.lookup(Phi.getIncomingBlock(N))) {
          Value *Copy = Copies.lookup(Phi.getIncomingValue(N));
          Phi.addIncoming(Copy ? Copy : Phi.getIncomingValue(N),
                          cast<BasicBlock>(From));
        }

  Instruction *Entry = L.getLoopPreheader()->getTerminator();
  IRBuilder<> B(Entry);
  B.CreateCondBr(emitIsQuiet(B, Runtime, Facts),
                 cast<BasicBlock>(Copies[L.getHeader()]), L.getHeader());
  Entry->eraseFromParent();
}

void copyQuietLoops(Module &M, const SourceFacts &Facts) {
  TargetLibraryInfoImpl Library(M.getTargetTriple());
  Hooks Runtime(M, Facts);
  for (Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasOptNone())
      continue;
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    for (Loop *L : SmallVector<Loop *>(Loops.begin(), Loops.end()))
      simplifyLoop(L, &Dominators, &Loops, nullptr, nullptr, nullptr,
                   /*PreserveLCSSA=*/false);
    // The outermost that will do. All are prepared before any is copied.
    SmallVector<Loop *> Chosen, Left(Loops.begin(), Loops.end());
    while (!Left.empty()) {
      Loop *L = Left.pop_back_val();
      if (L->isLoopSimplifyForm() && isWorthCopying(*L, Library))
        Chosen.push_back(L);
      else
        append_range(Left, L->getSubLoops());
    }
    for (Loop *L : Chosen)
      formLCSSARecursively(*L, Dominators, &Loops, nullptr);
    for (Loop *L : Chosen)
      copyLoop(*L, Runtime, Facts);
  }
}

} // namespace cucheck

// CUDA's atomicCAS is relaxed, and atomic for the device. Clang's is
// sequentially consistent for the system, and so runs a fence before each try,
// which makes a hash table several times slower.
//
// It is relaxed only after the optimiser, so that no plain access crosses it.

#include "dialect/Dialect.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral RelaxedMark = "cucheck.relaxed";

void markRelaxedSwaps(Module &Device) {
  // The functions of clang's headers, with or without mangling.
  Regex Name("^(_ZL[0-9]+)?__(i|u|us|ull)AtomicCAS");
  for (Function &F : Device)
    if (Name.match(F.getName()))
      for (Instruction &I : instructions(F))
        if (isa<AtomicCmpXchgInst>(I))
          I.setMetadata(RelaxedMark, MDNode::get(I.getContext(), {}));
}

void relaxSwaps(Module &Device) {
  IRBuilder<> B(Device.getContext());
  // The backend has optimisations of its own, which this holds back.
  auto *Barrier = InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "",
                                 "~{memory}", /*hasSideEffects=*/true);
  for (Function &F : Device)
    for (Instruction &I : instructions(F)) {
      auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
      if (!Swap || !Swap->hasMetadata(RelaxedMark))
        continue;
      Swap->setSuccessOrdering(AtomicOrdering::Monotonic);
      Swap->setFailureOrdering(AtomicOrdering::Monotonic);
      Swap->setSyncScopeID(B.getContext().getOrInsertSyncScopeID("device"));
      for (Instruction *Next : {&I, I.getNextNode()}) {
        B.SetInsertPoint(Next);
        B.CreateCall(Barrier);
      }
    }
}

} // namespace cucheck

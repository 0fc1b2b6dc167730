#include "device/core/Occupancy.h"

#include "device/model/Target.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral HeldMark = "cucheck.held-registers";

void holdRegisters(Function &Kernel, unsigned Words) {
  Kernel.addFnAttr(
      HeldMark, utostr(Kernel.getFnAttributeAsParsedInteger(HeldMark) + Words));
}

/// The registers that each value takes. It leaves out predicates, and what is
/// quickly computed again from parameters and the thread's indices.
static DenseMap<const Value *, unsigned> findWidths(Function &F) {
  DenseMap<const Value *, unsigned> Widths;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (Instruction &I : *Block) {
      if (!I.getType()->isSized() || I.getType()->isIntegerTy(1) ||
          I.use_empty())
        continue;
      if (isa<PHINode>(I) || I.mayReadOrWriteMemory() ||
          any_of(I.operand_values(),
                 [&](Value *V) { return Widths.contains(V); }))
        Widths[&I] =
            divideCeil(F.getDataLayout().getTypeSizeInBits(I.getType()), 32);
    }
  return Widths;
}

/// The most registers that are in use at once, or more than \p Enough.
static unsigned mostInUse(Function &F, unsigned Enough) {
  DenseMap<const Value *, unsigned> Widths = findWidths(F);
  DenseMap<const BasicBlock *, DenseSet<const Value *>> AtStart;
  unsigned Most = 0;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (BasicBlock *Block : post_order(&F)) {
      DenseSet<const Value *> Live;
      unsigned Count = 0;
      auto Need = [&](const Value *V) {
        if (Widths.contains(V) && Live.insert(V).second)
          Count += Widths[V];
      };
      for (BasicBlock *Next : successors(Block)) {
        for_each(AtStart[Next], Need);
        for (PHINode &Phi : Next->phis())
          Need(Phi.getIncomingValueForBlock(Block));
      }
      for (Instruction &I : reverse(*Block)) {
        if ((Most = std::max(Most, Count)) > Enough)
          return Most;
        Count -= Live.erase(&I) ? Widths[&I] : 0;
        if (!isa<PHINode>(I))
          for_each(I.operand_values(), Need);
      }
      Changed |= Live.size() != AtStart[Block].size();
      AtStart[Block] = std::move(Live);
    }
  return Most;
}

static bool hasRowsOfThreads(Function &Kernel) {
  return any_of(instructions(Kernel), [](Instruction &I) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call &&
           Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_tid_y;
  });
}

std::optional<unsigned> registersToRunWell(Function &Kernel) {
  // No values are held across a stop, but unoptimised it needs many registers.
  if (all_of(instructions(Kernel), [&](Instruction &I) {
        StringRef Name = runtimeCallName(I);
        return Name.empty() || Name == "tail" ||
               (Name == "stop" && !Kernel.hasOptNone());
      }))
    return std::nullopt;
  // For up to so many values, so many registers. A block of 32 by 32 threads
  // cannot be launched with more than the last.
  const std::array<std::pair<unsigned, unsigned>, 4> Steps{
      {{15, 32}, {29, 40}, {42, 48}, {hasRowsOfThreads(Kernel) ? 80 : 56, 64}}};
  unsigned Values = mostInUse(Kernel, Steps.back().first) +
                    Kernel.getFnAttributeAsParsedInteger(HeldMark);
  for (auto [Most, Registers] : Steps)
    if (Values <= Most)
      return Registers;
  return std::nullopt;
}

} // namespace cucheck

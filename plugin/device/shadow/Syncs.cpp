#include "device/shadow/Syncs.h"

#include "device/Convergence.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cucheck {

StringRef ptxOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->isInlineAsm())
    return cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  StringRef Name = Callee ? Callee->getName() : "";
  return Name.consume_front("llvm.nvvm.") ? Name : "";
}

static bool acquires(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return isAcquireOrStronger(Load->getOrdering());
  // CUDA's atomicAdd and its kin are relaxed, but reach the IR as sequentially
  // consistent.
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return is_contained(
        {AtomicOrdering::Acquire, AtomicOrdering::AcquireRelease},
        Update->getOrdering());
  return false;
}

Sync syncOf(const Instruction &I) {
  StringRef Text = ptxOf(I);
  if (isRejoining(I))
    return Sync::None;
  // What a thread does not look at tells it nothing.
  if (I.use_empty() && (isa<AtomicRMWInst>(I) || Text.starts_with("atom.")))
    return Sync::None;
  if (Text.empty())
    return acquires(I) ? Sync::Other : Sync::None;
  if (cast<CallBase>(I).isInlineAsm()) {
    static const Regex WholeBlock(
        R"(^[[:space:]]*bar(rier)?(\.cta)?\.sync(\.aligned)?[[:space:]]+0;[[:space:]]*$)");
    if (WholeBlock.match(Text))
      return Sync::Block;
  } else if (Text.starts_with("barrier.cta.") && Text.ends_with(".all")) {
    return Sync::Block;
  } else if (Text == "bar.warp.sync" || Text.starts_with("shfl.sync") ||
             Text.starts_with("match.") ||
             (Text.starts_with("vote.") && Text.ends_with(".sync"))) {
    return Sync::Lanes;
  }
  static const Regex Other(
      R"(mbarrier|barrier\.|(^|[^a-z])bar\.(sync|arrive|red|cta)|\.acquire|(atom|ld)[^;]*\.acq_rel)");
  if (Other.match(Text))
    return Sync::Other;
  static const Regex SomeLanes(
      R"(shfl|vote|match|redux|warp\.sync|mma|matrix|elect)");
  return SomeLanes.match(Text) ? Sync::SomeLanes : Sync::None;
}

} // namespace cucheck

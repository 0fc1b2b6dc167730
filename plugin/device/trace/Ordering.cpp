#include "device/trace/Ordering.h"

#include "common/Locations.h"
#include "device/DeviceRuntime.h"
#include "device/Roots.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// The text of inline PTX, or the name of an intrinsic.
static StringRef spellingOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->isInlineAsm())
    return cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  return isa<IntrinsicInst>(I) ? Call->getCalledFunction()->getName() : "";
}

static bool mentions(StringRef Text, ArrayRef<StringRef> Words) {
  return any_of(Words, [&](StringRef Word) { return Text.contains(Word); });
}

static bool changesNothing(const Value *Operand) {
  const auto *Fixed = dyn_cast<Constant>(Operand);
  return Fixed && (Fixed->isNullValue() || Fixed->isAllOnesValue());
}

/// Whether the program may be after the value that an atomic update finds,
/// rather than after a slot, a ticket or another try.
static bool looks(const Instruction &I, const LoopInfo &Loops) {
  if (I.use_empty())
    return false;
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getOperation() == AtomicRMWInst::Xchg ||
           changesNothing(Update->getValOperand());
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    const Loop *Around = Loops.getLoopFor(I.getParent());
    return !Around || Around->isLoopInvariant(Swap->getCompareOperand());
  }
  return mentions(spellingOf(I), {".cas", ".exch"}) ||
         any_of(cast<CallBase>(I).args(), changesNothing);
}

/// Whether \p I loads one place over and over, with a fence for its volatile.
static bool pollsPlainly(const Instruction &I, const LoopInfo &Loops) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  const Loop *Around = Load ? Loops.getLoopFor(I.getParent()) : nullptr;
  return Around &&
         Around->isLoopInvariant(
             Load->getPointerOperand()->stripInBoundsConstantOffsets()) &&
         any_of(Around->blocks(), [](const BasicBlock *Block) {
           return any_of(*Block, [](const Instruction &Other) {
             const auto *Call = dyn_cast<CallBase>(&Other);
             return isa<FenceInst>(Other) ||
                    spellingOf(Other).contains("membar") ||
                    (Call && Call->getCalledOperand()->getName().contains(
                                 "__threadfence"));
           });
         });
}

Strength strengthOf(const Access &A, const LoopInfo &Loops) {
  if (A.Flags & abi::Atomic)
    return looks(*A.I, Loops) ? Strength::Flag : Strength::Update;
  StringRef Text = spellingOf(*A.I);
  return A.I->isVolatile() || A.I->isAtomic() || pollsPlainly(*A.I, Loops) ||
                 (!Text.contains("cp.async") &&
                  mentions(Text, {".volatile", ".acquire", ".release",
                                  ".relaxed", ".mmio", ".cv", ".cg", ".wt"}))
             ? Strength::Flag
             : Strength::Plain;
}

bool isFence(const Instruction &I, const SourceFacts &Facts) {
  // CUDA's atomic functions are relaxed, whatever clang makes of them.
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    AtomicOrdering Order = isa<AtomicRMWInst>(I)
                               ? cast<AtomicRMWInst>(I).getOrdering()
                               : cast<AtomicCmpXchgInst>(I).getMergedOrdering();
    const DILocation *At = I.getDebugLoc();
    return isStrongerThanMonotonic(Order) &&
           (Order != AtomicOrdering::SequentiallyConsistent || !At ||
            !Facts.isLibraryFile(pathOf(*At->getScope())));
  }
  StringRef Text = spellingOf(I);
  return isa<FenceInst>(I) ||
         (mentions(Text,
                   {"membar", "fence", ".acquire", ".release", ".acq_rel"}) &&
          (mentions(Text, {".gl", ".gpu", ".sys"}) ||
           !mentions(Text, {".cta", ".cluster", "proxy", "mma"})));
}

/// Whether \p I stores a value where the thread or its block may pick it up.
static bool mayComeBack(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  return Store && !all_of(findRoots(Store->getOperand(1)), [](Value *Root) {
           return asParameterWord(Root).has_value();
         });
}

bool maySpinOn(const Instruction &Read, const LoopInfo &Loops) {
  bool IsCalled = !isKernel(*Read.getFunction());
  if (!IsCalled && !Loops.getLoopFor(Read.getParent()))
    return false;
  SmallSetVector<const Instruction *, 16> Derived;
  Derived.insert(&Read);
  for (unsigned Next = 0; Next < Derived.size(); ++Next)
    for (const User *U : Derived[Next]->users()) {
      const auto *I = cast<Instruction>(U);
      bool Repeats = IsCalled || Loops.getLoopFor(I->getParent());
      if (Repeats && (I->isTerminator() || mayComeBack(*I) ||
                      (isa<CallBase>(I) && !isa<IntrinsicInst>(I))))
        return true;
      Derived.insert(I);
    }
  return false;
}

bool mayReadFlag(const Instruction &I) {
  StringRef Text = spellingOf(I);
  return !mentions(Text, {"mbarrier", "shared"}) &&
         mentions(Text, {"ld.", "atom."}) &&
         mentions(Text, {".volatile", ".acquire", ".relaxed", "atom.", "bra"});
}

bool isWithinLaunch(const Instruction &I, const SourceFacts &Facts) {
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt()) {
    std::string Path = pathOf(*At->getScope());
    if (!Facts.isLibraryFile(Path))
      return false;
    if (mentions(Path, {"/cub/", "/cooperative_groups"}))
      return true;
  }
  return false;
}

} // namespace cucheck

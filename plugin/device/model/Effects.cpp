#include "device/model/Effects.h"

#include "device/model/PtxEffects.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cucheck {

/// A load from a table of virtual functions, which the compiler laid out.
static bool loadsCallee(const LoadInst &Load) {
  const auto *Table = Load.getPointerOperand()->stripInBoundsConstantOffsets();
  return isa<LoadInst>(Table) && any_of(Load.uses(), [](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           return Call && Call->isCallee(&U);
         });
}

static void addMemoryOperands(const Instruction &I, Effects &Found) {
  auto Add = [&](unsigned Operand, Value *Size, Align Given, int32_t Flags) {
    // No instruction needs more than 16.
    Found.Accesses.push_back(
        {I.getOperand(Operand), Size, std::min(Given, Align(16)), Flags});
  };
  auto SizeOf = [&](Type *T) {
    return ConstantInt::get(Type::getInt64Ty(I.getContext()),
                            I.getDataLayout().getTypeStoreSize(T));
  };
  if (const auto *Load = dyn_cast<LoadInst>(&I)) {
    if (!loadsCallee(*Load))
      Add(0, SizeOf(I.getType()), Load->getAlign(), abi::Reads);
  } else if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    Add(1, SizeOf(I.getAccessType()), Store->getAlign(), abi::Writes);
  } else if (const auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    Add(0, SizeOf(I.getType()), Update->getAlign(), Updates);
  } else if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    Add(0, SizeOf(I.getAccessType()), Swap->getAlign(), Updates);
  } else if (const auto *Fill = dyn_cast<MemIntrinsic>(&I)) {
    if (const auto *Copy = dyn_cast<MemTransferInst>(&I))
      Add(1, Copy->getLength(), Copy->getSourceAlign().valueOrOne(),
          abi::Reads);
    Add(0, Fill->getLength(), Fill->getDestAlign().valueOrOne(), abi::Writes);
  } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
    for (unsigned N = 0; N < Call->arg_size(); ++N)
      if (Call->isByValArgument(N))
        Add(N, SizeOf(Call->getParamByValType(N)), Align(), abi::Reads);
  }
}

/// CUDA's atomicAdd and its kin are relaxed, but reach the IR as sequentially
/// consistent. Such an update therefore counts as relaxed.
static AtomicOrdering orderingOf(const Instruction &I) {
  AtomicOrdering Order = AtomicOrdering::NotAtomic;
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->getOrdering();
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->isAtomic() && isReleaseOrStronger(Store->getOrdering())
               ? AtomicOrdering::Release
               : Store->getOrdering();
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    Order = Update->getOrdering();
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    Order = Swap->getMergedOrdering();
  return Order == AtomicOrdering::SequentiallyConsistent
             ? AtomicOrdering::Monotonic
             : Order;
}

static MemoryScope syncScopeOf(const Instruction &I) {
  std::optional<SyncScope::ID> Given = getAtomicSyncScopeID(&I);
  StringRef Name =
      Given ? I.getContext().getSyncScopeName(*Given).value_or("") : "";
  return Name == "block"     ? MemoryScope::Block
         : Name == "cluster" ? MemoryScope::Cluster
                             : MemoryScope::Device;
}

static bool intrinsicComputes(Intrinsic::ID ID) {
  return !is_contained({Intrinsic::annotation, Intrinsic::ptr_annotation,
                        Intrinsic::var_annotation, Intrinsic::assume,
                        Intrinsic::expect, Intrinsic::expect_with_probability,
                        Intrinsic::objectsize, Intrinsic::is_constant,
                        Intrinsic::memset, Intrinsic::memset_inline,
                        Intrinsic::masked_store},
                       ID);
}

bool isPtx(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  // The init check of host code asks about instructions too.
  return (Callee ? Callee->isTargetIntrinsic() : Call && Call->isInlineAsm()) &&
         I.getModule()->getTargetTriple().isNVPTX();
}

Effects effectsOf(const Instruction &I) {
  if (isPtx(I)) {
    const auto &Call = cast<CallBase>(I);
    return Call.isInlineAsm() ? effectsOfAssembly(Call)
                              : effectsOfIntrinsic(Call);
  }
  Effects Found;
  addMemoryOperands(I, Found);
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  AtomicOrdering Order = orderingOf(I);
  Found.IsAtomic = Order != AtomicOrdering::NotAtomic;
  Found.AtomicScope = syncScopeOf(I);
  Found.Exchanges = Update && Update->getOperation() == AtomicRMWInst::Xchg;
  Found.ComparesAndSwaps = isa<AtomicCmpXchgInst>(I);
  // A thread learns nothing from an update whose result it ignores.
  if (isAcquireOrStronger(Order) && !I.use_empty()) {
    Found.Barrier = Sync::Other;
    Found.Steps.push_back({SyncStep::Unknown});
  }
  if (isStrongerThanMonotonic(Order))
    Found.Ordering = Found.AtomicScope;
  if (isa<FenceInst>(I))
    Found.Fence = Found.AtomicScope;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    Found.Computes = intrinsicComputes(Call->getIntrinsicID());
    Found.MayTrap = Call->doesNotReturn();
  }
  return Found;
}

bool isPureAssembly(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isInlineAsm() || !Call->doesNotAccessMemory() ||
      cast<InlineAsm>(Call->getCalledOperand())->hasSideEffects())
    return false;
  Effects Does = effectsOf(I);
  return Does.Accesses.empty() && Does.Barrier == Sync::None &&
         !Does.IsOpaque && !Does.IsFragment && !Does.ReadsActiveMask &&
         !Does.MayExit;
}

} // namespace cucheck

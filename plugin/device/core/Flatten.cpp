#include "device/core/Flatten.h"

#include "common/Authors.h"
#include "device/model/Effects.h"
#include "device/model/Variables.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cucheck {

static constexpr unsigned MaxCalleeSize = 1500;
static constexpr unsigned MaxCallerSize = 30000;
static constexpr StringLiteral DebuggerCopy = "cucheck.debugger";

void liftSlots(Function &F, Analyses &Passes, SlotFilter Stays) {
  // SROA leaves a slot alone while an unknown instruction uses it.
  SmallVector<Instruction *> Pins;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Stays(*Slot)) {
      IRBuilder<> B(Slot->getNextNode());
      Pins.push_back(B.CreateIntrinsic(
          Intrinsic::objectsize, {B.getInt64Ty(), Slot->getType()},
          {Slot, B.getFalse(), B.getFalse(), B.getFalse()}));
    }
  Passes.run("sroa<preserve-cfg>", F);
  for (Instruction *Pin : Pins)
    Pin->eraseFromParent();
}

/// Gives each scalar variable a second slot, which is only written, and stays
/// in memory for the debugger.
static void keepDebuggerCopies(Function &F) {
  for (Instruction &I : F.getEntryBlock()) {
    auto *Slot = dyn_cast<AllocaInst>(&I);
    if (!Slot || !isAllocaPromotable(Slot))
      continue;
    auto Declarations = findDVRDeclares(Slot);
    if (Declarations.empty())
      continue;
    Instruction *Copy = Slot->clone();
    Copy->insertBefore(Slot->getIterator());
    Copy->setMetadata(DebuggerCopy, MDNode::get(F.getContext(), {}));
    for (DbgVariableRecord *Declaration : Declarations)
      Declaration->replaceVariableLocationOp(Slot, Copy);
    for (User *U : Slot->users())
      if (auto *Store = dyn_cast<StoreInst>(U))
        IRBuilder<>(Store).CreateAlignedStore(Store->getValueOperand(), Copy,
                                              Store->getAlign());
  }
}

static bool staysInMemory(const AllocaInst &Slot) {
  Type *T = Slot.getAllocatedType();
  return Slot.hasMetadata(DebuggerCopy) ||
         (T->isAggregateType() && !containsPointer(T));
}

/// Whether \p Slot is a temporary such as a half, or a struct in which a header
/// takes a value apart.
static bool onlyWrapsValue(const AllocaInst &Slot, const SourceFacts &Facts) {
  Type *T = Slot.getAllocatedType();
  return !Slot.hasMetadata(DebuggerCopy) &&
         (isLibraryFunction(*Slot.getFunction(), Facts) ||
          (T->isStructTy() && Slot.getDataLayout().getTypeAllocSize(T) <= 4 &&
           findDVRDeclares(const_cast<AllocaInst *>(&Slot)).empty()));
}

/// With -g, ptxas 13.0 miscompiles grid.sync() if CUDA's wrapper of the block's
/// barrier is a function of its own.
static bool isBarrierWrapper(const Function &F, const SourceFacts &Facts) {
  return F.getSubprogram() && isLibraryFunction(F, Facts) &&
         is_contained({"__barrier_sync", "__barrier_sync_count"},
                      F.getSubprogram()->getName());
}

/// A kernel's clones can have their own copies only of the variables that it
/// names itself.
static bool usesSharedMemory(const Function &F) {
  return any_of(globalsUsedBy(const_cast<Function &>(F)),
                [](GlobalVariable *Global) {
                  return Global->getAddressSpace() == SharedSpace;
                });
}

/// Such an address is a 32-bit integer, which the function's type does not
/// show.
static bool takesSharedAddress(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    Effects Does = isPtx(I) ? effectsOf(I) : Effects();
    return Does.Mapped || Does.ConvertsToShared ||
           any_of(Does.Accesses, [](const MemoryOperand &A) {
             return A.Space == SharedSpace;
           });
  });
}

/// Whether \p F has the type of a swizzle, or of a maker of descriptors.
static bool mayMoveSharedAddress(const Function &F) {
  auto MayBeAddress = [](Type *T) {
    return T->isIntegerTy(32) || T->isIntegerTy(64);
  };
  return MayBeAddress(F.getReturnType()) &&
         any_of(F.getFunctionType()->params(), MayBeAddress);
}

static bool canInline(Function &Callee) {
  return !Callee.isDeclaration() && !Callee.isInterposable() &&
         !isKernel(Callee) && Callee.getInstructionCount() <= MaxCalleeSize &&
         isInlineViable(Callee).isSuccess();
}

static void inlineCalls(Function &F,
                        const SmallPtrSetImpl<Function *> &Inlinable) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Inlinable.contains(Call->getCalledFunction()))
        Calls.push_back(Call);
  unsigned Size = F.getInstructionCount();
  for (CallBase *Call : Calls) {
    Size += Call->getCalledFunction()->getInstructionCount();
    if (Size > MaxCallerSize)
      return;
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info);
  }
}

void inlineWhenUnoptimized(Function &F,
                           function_ref<bool(const Function &)> Suits) {
  if (!F.hasOptNone() || isKernel(F) || !Suits(F))
    return;
  F.removeFnAttr(Attribute::OptimizeNone);
  F.removeFnAttr(Attribute::NoInline);
  F.addFnAttr(Attribute::AlwaysInline);
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      inlineWhenUnoptimized(*Call->getFunction(), Suits);
}

static void lift(Function &F, CheckList &Checks, SlotFilter Stays) {
  for (DeviceCheck &Check : Checks)
    Check.beforeLifting(F, Stays);
  liftSlots(F, Checks.Passes, Stays);
  for (DeviceCheck &Check : Checks)
    if (Check.afterLifting(F))
      liftSlots(F, Checks.Passes, Stays);
}

static bool followsValues(CheckList &Checks) {
  return any_of(Checks,
                [](DeviceCheck &Check) { return Check.followsValues(); });
}

using FunctionFilter = function_ref<bool(const Function &)>;

/// Flattens the functions that \p Takes, and inlines those that \p Inlines.
static void flatten(Module &M, CheckList &Checks, FunctionFilter Takes,
                    FunctionFilter Inlines) {
  // Callees come first. The flag marks those that are part of a recursion.
  SmallVector<std::pair<Function *, bool>> Order;
  {
    CallGraph Graph(M);
    for (auto Part = scc_begin(&Graph); !Part.isAtEnd(); ++Part)
      for (CallGraphNode *Node : *Part)
        if (Function *F = Node->getFunction();
            F && !F->isDeclaration() && Takes(*F))
          Order.emplace_back(F, Part.hasCycle());
  }

  bool FollowsValues = followsValues(Checks);
  auto Stays = [&](const AllocaInst &Slot) {
    return !Checks.Optimized && staysInMemory(Slot) &&
           !(FollowsValues && onlyWrapsValue(Slot, Checks.Facts));
  };
  SmallPtrSet<Function *, 32> Inlinable;
  for (auto [F, IsRecursive] : Order) {
    // The stack that a recursion needs must not grow.
    if (!Checks.Optimized && !IsRecursive &&
        !isLibraryFunction(*F, Checks.Facts))
      keepDebuggerCopies(*F);
    inlineCalls(*F, Inlinable);
    lift(*F, Checks, Stays);
    if (!IsRecursive && Inlines(*F) && canInline(*F))
      Inlinable.insert(F);
  }
  for (auto [F, IsRecursive] : reverse(Order)) {
    F->removeDeadConstantUsers();
    if (F->use_empty() && F->isDiscardableIfUnused() && !isKernel(*F))
      F->eraseFromParent();
  }
}

/// Inlines all but the code of CUB and Thrust, which the optimiser will see to,
/// and those of libdevice's functions that take no pointer.
static void flattenForValues(Module &M, CheckList &Checks) {
  auto IsMaths = [](const Function &F) {
    return isLibdeviceEntry(F) || isLibdevicePrivate(F);
  };
  auto Takes = [&](const Function &F) {
    if (IsMaths(F))
      return isLibdeviceEntry(F) && containsPointer(F.getFunctionType());
    return !Checks.Optimized || authorOf(F, Checks.Facts) != Author::Algorithm;
  };
  // A library's variables get no copies for the debugger, and ptxas 13.0 can
  // crash on their places in registers.
  for (Function &F : M)
    if (!Checks.Optimized && isLibraryFunction(F, Checks.Facts))
      for (Instruction &I : instructions(F))
        I.dropDbgRecords();
  // In unoptimised code every function is marked noinline.
  flatten(M, Checks, Takes, [&](const Function &F) {
    return !(Checks.Optimized && F.hasFnAttribute(Attribute::NoInline));
  });
  for (Function &F : M) {
    if (F.isDeclaration() || IsMaths(F))
      continue;
    EliminateUnreachableBlocks(F);
    if (!Takes(F))
      lift(F, Checks, [](const AllocaInst &) { return false; });
  }
}

static void flattenForPointers(Module &M, CheckList &Checks) {
  bool HasSharedAddresses = any_of(M, takesSharedAddress);
  flatten(
      M, Checks, [](const Function &) { return true; },
      [&](const Function &F) {
        return containsPointer(F.getFunctionType()) ||
               isBarrierWrapper(F, Checks.Facts) || usesSharedMemory(F) ||
               (HasSharedAddresses &&
                (takesSharedAddress(F) || mayMoveSharedAddress(F)));
      });
}

void flatten(Module &M, CheckList &Checks) {
  if (followsValues(Checks))
    flattenForValues(M, Checks);
  else if (!Checks.Optimized)
    flattenForPointers(M, Checks);
}

} // namespace cucheck

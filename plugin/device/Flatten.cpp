#include "device/Flatten.h"

#include "common/Locations.h"
#include "device/DeviceRuntime.h"
#include "device/Variables.h"
#include "device/early/EarlyChecks.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cucheck {

static constexpr unsigned MaxCalleeSize = 1500;
static constexpr unsigned MaxCallerSize = 30000;
static constexpr StringLiteral DebuggerCopy = "cucheck.debugger";

/// Gives each scalar variable a second slot, only ever written, to stay behind
/// for the debugger.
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

/// Grid-wide barriers go wrong in debuggable code if CUDA's wrapper of the
/// block's barrier is a function of its own.
static bool isBarrier(const Function &F) {
  return F.getName().starts_with("_Z") &&
         F.getName().contains("__barrier_sync");
}

/// A kernel's clones can have their own copies only of the variables that it
/// names itself.
static bool usesSharedMemory(const Function &F) {
  return any_of(globalsUsedBy(const_cast<Function &>(F)),
                [](GlobalVariable *Global) {
                  return Global->getAddressSpace() == SharedSpace;
                });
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

void flatten(Module &M, const SourceFacts &Facts, Analyses &Passes) {
  flatten(M, Facts, Passes,
          {[](const Function &) { return true; },
           [](const Function &F) {
             return containsPointer(F.getFunctionType()) || isBarrier(F) ||
                    usesSharedMemory(F);
           },
           /*IsForDebugger=*/true});
}

void flatten(Module &M, const SourceFacts &Facts, Analyses &Passes,
             const Flattening &Choice) {
  // Callees come first. The flag marks those that are part of a recursion.
  SmallVector<std::pair<Function *, bool>> Order;
  {
    CallGraph Graph(M);
    for (auto Part = scc_begin(&Graph); !Part.isAtEnd(); ++Part)
      for (CallGraphNode *Node : *Part)
        if (Function *F = Node->getFunction();
            F && !F->isDeclaration() && Choice.Takes(*F))
          Order.emplace_back(F, Part.hasCycle());
  }

  auto Stays = [&](const AllocaInst &Slot) {
    return Choice.IsForDebugger && staysInMemory(Slot);
  };
  SmallPtrSet<Function *, 32> Inlinable;
  for (auto [F, IsRecursive] : Order) {
    // The stack that a recursion needs must not grow.
    if (Choice.IsForDebugger && !IsRecursive && !isLibraryFunction(*F, Facts))
      keepDebuggerCopies(*F);
    inlineCalls(*F, Inlinable);
    markAccesses(*F, Facts, Passes, Stays);
    liftSlots(*F, Passes, Stays);
    if (!IsRecursive && Choice.Inlines(*F) && canInline(*F))
      Inlinable.insert(F);
  }
  for (auto [F, IsRecursive] : reverse(Order)) {
    F->removeDeadConstantUsers();
    if (F->use_empty() && F->isDiscardableIfUnused() && !isKernel(*F))
      F->eraseFromParent();
  }
}

} // namespace cucheck

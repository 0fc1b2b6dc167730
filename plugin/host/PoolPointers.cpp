// Tells pointers that a pool has handed out from the pool's own pointers, which
// may have the same value.

#include "host/Pools.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace cucheck {

/// Whether \p V is null or a declared variable, perhaps by way of \p Copies
/// others.
static bool isDeclaredValue(const Value *V, unsigned Copies) {
  const auto *Load = dyn_cast<LoadInst>(V);
  const auto *Variable =
      Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  if (!Variable)
    return isa<ConstantPointerNull>(V);
  if (isDeclared(*Variable))
    return true;
  return Copies && all_of(Variable->users(), [&](const User *U) {
           if (const auto *Store = dyn_cast<StoreInst>(U))
             return isDeclaredValue(Store->getValueOperand(), Copies - 1);
           return isa<LoadInst>(U) ||
                  cast<Instruction>(U)->isLifetimeStartOrEnd();
         });
}

static bool returnsDeclared(const Function &F) {
  return !F.isDeclaration() && all_of(F, [](const BasicBlock &Block) {
    const auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
    return !Return || isDeclaredValue(Return->getReturnValue(), 2);
  });
}

/// Gathers all that a pointer may come from.
class PoolPointers::Walk {
public:
  explicit Walk(const PoolPointers &Module) : Module(Module) {}

  abi::Lineage run(Value *Pointer) {
    follow(Pointer, /*KeepsBase=*/true);
    for (unsigned Budget = 4096; !Pending.empty() && !SawPool; --Budget) {
      if (!Budget)
        return abi::Lineage::Pool;
      Step Next = Pending.pop_back_val();
      visit(Next.getPointer(), Next.getInt());
    }
    if (SawPool)
      return abi::Lineage::Pool;
    return SawSlice && !SawOther ? abi::Lineage::Slice : abi::Lineage::Unknown;
  }

private:
  using Step = PointerIntPair<Value *, 1, bool>;

  /// \p KeepsBase says that an offset which is added here is one that
  /// BasePointers can strip again, so that the runtime gets the slice's start.
  void follow(Value *V, bool KeepsBase) {
    if (!V)
      SawOther = true;
    else if (Seen.insert({V, KeepsBase}).second)
      Pending.push_back({V, KeepsBase});
  }

  void visit(Value *V, bool KeepsBase) {
    if (auto *Offset = dyn_cast<GEPOperator>(V)) {
      SawOther |= !KeepsBase;
      follow(Offset->getPointerOperand(), KeepsBase);
    } else if (isa<PHINode, SelectInst>(V)) {
      for (Value *Choice : cast<User>(V)->operands())
        if (Choice->getType()->isPointerTy())
          follow(Choice, KeepsBase);
    } else if (auto *Load = dyn_cast<LoadInst>(V)) {
      visitCell(Load->getPointerOperand(), KeepsBase);
    } else if (auto *Call = dyn_cast<CallBase>(V)) {
      visitResult(*Call);
    } else if (auto *Parameter = dyn_cast<Argument>(V)) {
      visitParameter(*Parameter);
    } else if (isa<IntToPtrInst>(V)) {
      SawPool = true;
    } else {
      SawOther |= !isa<ConstantPointerNull>(V);
    }
  }

  void visitCell(Value *Address, bool KeepsBase) {
    auto Found = Module.Cells.find(keyOf(Address));
    if (Found == Module.Cells.end()) {
      SawOther = true;
      return;
    }
    const Cell &Own = Found->second;
    if (auto *Variable = dyn_cast<AllocaInst>(Address);
        Variable && isDeclared(*Variable)) {
      (namesSlice(*Variable) ? SawSlice : SawOther) = true;
      return;
    }
    SawPool |= Own.IsBookkeeping;
    SawOther |= Own.Escapes || Own.Assigned.empty() ||
                Module.InGlobals.contains(Found->first.first);
    for (Value *Assigned : Own.Assigned)
      follow(Assigned, KeepsBase && isa<AllocaInst>(Address));
  }

  void visitResult(CallBase &Call) {
    Function *Callee = Call.getCalledFunction();
    if (returnsSlice(Call))
      SawSlice = true;
    else if (Module.Allocators.contains(Callee))
      (returnsDeclared(*Callee) ? SawSlice : SawOther) = true;
    else if (!Callee || Callee->isDeclaration())
      SawOther = true;
    else
      for (BasicBlock &Block : *Callee)
        if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
          follow(Return->getReturnValue(), false);
  }

  void visitParameter(Argument &Parameter) {
    Function &F = *Parameter.getParent();
    SawOther |= F.use_empty() || !(F.hasLocalLinkage() || Module.IsMainModule);
    for (Use &U : F.uses()) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      if (Call && Call->isCallee(&U) && Call->getCalledFunction())
        follow(Call->getArgOperand(Parameter.getArgNo()), false);
      else
        SawOther = true;
    }
  }

  const PoolPointers &Module;
  SmallVector<Step> Pending;
  DenseSet<Step> Seen;
  bool SawSlice = false;
  bool SawPool = false;
  bool SawOther = false;
};

/// The elements of an array count as one cell. Null for other memory.
PoolPointers::CellKey PoolPointers::keyOf(const Value *Address) {
  while (const auto *Offset = dyn_cast<GEPOperator>(Address)) {
    Type *Within = Offset->getSourceElementType();
    if (Within->isStructTy() && Offset->getNumIndices() == 2 &&
        isa<Instruction>(Offset))
      return {Within, cast<ConstantInt>(Offset->getOperand(2))->getZExtValue()};
    Address = Offset->getPointerOperand();
  }
  Type *Held = nullptr;
  if (const auto *Local = dyn_cast<AllocaInst>(Address))
    Held = Local->getAllocatedType();
  else if (const auto *Global = dyn_cast<GlobalVariable>(Address))
    Held = Global->getValueType();
  // A struct on the stack is also written by way of its members' cells.
  bool IsCell = Held && !(Held->isStructTy() && isa<AllocaInst>(Address));
  return {IsCell ? Address : nullptr, 0};
}

void PoolPointers::noteAddress(Use &Address) {
  auto *I = cast<Instruction>(Address.getUser());
  CellKey Key = keyOf(Address);
  if (!Key.first || I->isLifetimeStartOrEnd() || isa<MemSetInst>(I) ||
      (isa<GetElementPtrInst>(I) && keyOf(I) == Key))
    return;
  Cell &Own = Cells[Key];
  auto *Store = dyn_cast<StoreInst>(I);
  if (Store && Address.getOperandNo() == StoreInst::getPointerOperandIndex() &&
      Store->getValueOperand()->getType()->isPointerTy())
    Own.Assigned.emplace_back(Store->getValueOperand());
  else if (!isa<LoadInst>(I))
    Own.Escapes = true;

  if (const auto *Global = dyn_cast<GlobalVariable>(Address))
    Own.Escapes |= !Global->hasLocalLinkage() && !IsMainModule;
  // What an allocator only stores into may be its caller's handle.
  Own.IsBookkeeping |= isa<LoadInst>(I) && !isa<AllocaInst>(Address) &&
                       Allocators.contains(I->getFunction());
}

void PoolPointers::noteGlobalType(const Type *Held) {
  if (InGlobals.insert(Held).second)
    for (const Type *Part : Held->subtypes())
      noteGlobalType(Part);
}

PoolPointers::PoolPointers(Module &M) {
  const Function *Main = M.getFunction("main");
  IsMainModule = Main && !Main->isDeclaration();
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !(returnsSlice(*Call) || declaresSlice(*Call)))
        continue;
      HasPools = true;
      if (returnsSlice(*Call) && Call->getCalledFunction())
        Allocators.insert(Call->getCalledFunction());
      else if (!returnsSlice(*Call) && F.getReturnType()->isPointerTy())
        Allocators.insert(&F);
    }
  if (!HasPools)
    return;
  for (const GlobalVariable &Global : M.globals())
    noteGlobalType(Global.getValueType());
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (Use &Operand : I.operands())
        if (Operand->getType()->isPointerTy())
          noteAddress(Operand);
}

abi::Lineage PoolPointers::find(Value *Pointer) const {
  return HasPools ? Walk(*this).run(Pointer) : abi::Lineage::Unknown;
}

} // namespace cucheck

#include "host/BasePointers.h"

#include "host/Pools.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace cucheck {

static SmallVector<StoreInst *> assignmentsTo(AllocaInst &Slot) {
  SmallVector<StoreInst *> Stores;
  for (User *U : Slot.users())
    if (auto *Store = dyn_cast<StoreInst>(U))
      if (Store->getPointerOperand() == &Slot &&
          Store->getValueOperand()->getType() == Slot.getType())
        Stores.push_back(Store);
  return Stores;
}

static AllocaInst *variableReadBy(Value *V) {
  auto *Load = dyn_cast<LoadInst>(V);
  return Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
}

/// Whether an offset can have been added on the way to \p V.
static bool mayBeOffset(Value *V, SmallPtrSetImpl<Value *> &Visited) {
  if (isa<GEPOperator>(V))
    return true;
  auto Recurse = [&](Value *Next) { return mayBeOffset(Next, Visited); };
  if (isa<PHINode, SelectInst>(V))
    return Visited.insert(V).second &&
           any_of(cast<User>(V)->operands(), Recurse);
  AllocaInst *Slot = variableReadBy(V);
  return Slot && Visited.insert(Slot).second && !namesSlice(*Slot) &&
         any_of(assignmentsTo(*Slot), [&](StoreInst *Store) {
           return Recurse(Store->getValueOperand());
         });
}

Value *BasePointers::find(Value *Pointer) {
  if (Value *Base = Known.lookup(Pointer))
    return Base;
  SmallPtrSet<Value *, 8> Visited;
  Value *Base = mayBeOffset(Pointer, Visited) ? compute(Pointer) : Pointer;
  return Known[Pointer] = Base;
}

Value *BasePointers::compute(Value *Pointer) {
  if (auto *Offset = dyn_cast<GEPOperator>(Pointer))
    return find(Offset->getPointerOperand());
  if (auto *Select = dyn_cast<SelectInst>(Pointer))
    return SelectInst::Create(
        Select->getCondition(), find(Select->getTrueValue()),
        find(Select->getFalseValue()), "base", Select->getIterator());
  if (auto *Phi = dyn_cast<PHINode>(Pointer)) {
    auto *Merged = PHINode::Create(Phi->getType(), Phi->getNumOperands(),
                                   "base", Phi->getIterator());
    Known[Phi] = Merged;
    for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks()))
      Merged->addIncoming(find(Incoming), Block);
    return Merged;
  }
  return throughVariable(*cast<LoadInst>(Pointer), *variableReadBy(Pointer));
}

/// Other code may have changed the variable through its address, as cudaMalloc
/// does. So the recorded base is used only if the variable still holds the
/// value that this function last assigned to it.
Value *BasePointers::throughVariable(LoadInst &Load, AllocaInst &Slot) {
  Shadow Last = shadowOf(Slot);
  if (Value *Base = Known.lookup(&Load))
    return Base;
  IRBuilder<> B(Load.getNextNode());
  Value *Unchanged =
      B.CreateICmpEQ(&Load, B.CreateLoad(B.getPtrTy(), Last.Value));
  return B.CreateSelect(Unchanged, B.CreateLoad(B.getPtrTy(), Last.Base), &Load,
                        "base");
}

BasePointers::Shadow BasePointers::shadowOf(AllocaInst &Slot) {
  if (auto Found = Shadows.find(&Slot); Found != Shadows.end())
    return Found->second;
  BasicBlock &Entry = Slot.getFunction()->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  Shadow Last{B.CreateAlloca(B.getPtrTy()), B.CreateAlloca(B.getPtrTy())};
  Shadows[&Slot] = Last;
  B.CreateStore(ConstantPointerNull::get(B.getPtrTy()), Last.Value);
  B.CreateStore(ConstantPointerNull::get(B.getPtrTy()), Last.Base);
  for (StoreInst *Store : assignmentsTo(Slot)) {
    Value *Base = find(Store->getValueOperand());
    B.SetInsertPoint(Store);
    B.CreateStore(Store->getValueOperand(), Last.Value);
    B.CreateStore(Base, Last.Base);
  }
  return Last;
}

} // namespace cucheck

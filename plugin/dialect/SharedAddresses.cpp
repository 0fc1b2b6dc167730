// A shared variable has no address until a block runs, so no initial value can
// hold one. Clang, though, initialises `int *table[] = {a, b}` by copying from
// a constant that it makes for the purpose. Each function that uses such a
// constant builds it on its own stack instead.

#include "dialect/Dialect.h"

#include "device/model/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace cucheck {

/// The constants that hold a shared address, or the address of one that does.
static SmallVector<GlobalVariable *> findHolders(Module &Device) {
  SetVector<Constant *> Tainted;
  for (GlobalVariable &Global : Device.globals())
    if (Global.getAddressSpace() == SharedSpace)
      Tainted.insert(&Global);
  SmallVector<GlobalVariable *> Holders;
  for (size_t Next = 0; Next < Tainted.size(); ++Next)
    for (User *U : Tainted[Next]->users()) {
      auto *Global = dyn_cast<GlobalVariable>(U);
      bool Suits = Global
                       ? Global->isConstant() && Global->isDiscardableIfUnused()
                       : isa<ConstantExpr, ConstantAggregate>(U);
      if (Suits && Tainted.insert(cast<Constant>(U)) && Global)
        Holders.push_back(Global);
    }
  return Holders;
}

static void storeParts(IRBuilder<> &B, Constant *Value, llvm::Value *To,
                       Align Alignment) {
  if (!isa<ConstantStruct, ConstantArray>(Value)) {
    B.CreateAlignedStore(Value, To, Alignment);
    return;
  }
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  for (auto [Index, Part] : enumerate(Value->operands())) {
    uint64_t Offset = Layout.getIndexedOffsetInType(
        Value->getType(), {B.getInt32(0), B.getInt32(Index)});
    storeParts(B, cast<Constant>(Part),
               B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), To, Offset),
               commonAlignment(Alignment, Offset));
  }
}

static void buildOnStack(GlobalVariable &Holder) {
  convertUsersOfConstantsToInstructions(&Holder);
  DenseMap<Function *, Value *> Copies;
  for (Use &U : make_early_inc_range(Holder.uses())) {
    auto *I = dyn_cast<Instruction>(U.getUser());
    if (!I)
      continue;
    Value *&Copy = Copies[I->getFunction()];
    if (!Copy) {
      IRBuilder<> B(I->getContext());
      B.SetInsertPointPastAllocas(I->getFunction());
      AllocaInst *Slot = B.CreateAlloca(Holder.getValueType());
      Slot->setAlignment(
          std::max(Slot->getAlign(), Holder.getAlign().valueOrOne()));
      storeParts(B, Holder.getInitializer(), Slot, Slot->getAlign());
      Copy = Slot;
    }
    // The constant may be in an address space of its own.
    if (isa<AddrSpaceCastInst>(I) && I->getType() == Copy->getType()) {
      I->replaceAllUsesWith(Copy);
      I->eraseFromParent();
    } else if (Holder.getType() == Copy->getType()) {
      U.set(Copy);
    } else if (auto *Transfer = dyn_cast<MemCpyInst>(I)) {
      IRBuilder<>(I).CreateMemCpy(
          Transfer->getRawDest(), Transfer->getDestAlign(), Copy,
          Transfer->getSourceAlign(), Transfer->getLength(),
          Transfer->isVolatile());
      I->eraseFromParent();
    }
  }
}

void expandSharedAddresses(Module &Device) {
  SmallVector<GlobalVariable *> Holders = findHolders(Device);
  // One that points to another goes first, and so becomes a user of that.
  for (GlobalVariable *Holder : reverse(Holders)) {
    buildOnStack(*Holder);
    Holder->removeDeadConstantUsers();
    if (Holder->use_empty())
      Holder->eraseFromParent();
  }
}

} // namespace cucheck

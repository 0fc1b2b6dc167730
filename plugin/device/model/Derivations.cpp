#include "device/model/Derivations.h"

#include "device/model/BoundsPlaceholders.h"
#include "device/model/Roots.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace cucheck {

/// The pointers that \p V is made from, if it only offsets or picks one.
static SmallVector<Value *, 2> sourcesOf(Value &V) {
  if (!V.getType()->isPointerTy())
    return {};
  if (offsetFrom(&V) || asMember(V))
    return {cast<User>(V).getOperand(0)};
  return alternativesOf(&V);
}

Derivations::Derivations(Value &Root, Function &F) : F(F) {
  Derived.insert(&Root);
  // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (User *U : Derived[Next]->users()) {
      auto *I = dyn_cast<Instruction>(U);
      if ((!I || I->getFunction() == &F) &&
          !(asMember(Root) && isMemberExit(*U)) &&
          is_contained(sourcesOf(*U), Derived[Next]))
        Derived.insert(U);
    }
  findMixed();
  Offsets[&Root] = ConstantInt::get(Type::getInt64Ty(F.getContext()), 0);
}

void Derivations::findMixed() {
  for (bool Grew = true; std::exchange(Grew, false);)
    for (Value *V : drop_begin(Derived))
      if (any_of(sourcesOf(*V), [&](Value *Source) {
            return !contains(Source) || Mixed.contains(Source);
          }))
        Grew |= Mixed.insert(V).second;
}

Value *Derivations::isFromRoot(Value *Pointer) {
  if (!Mixed.contains(Pointer))
    return ConstantInt::getBool(F.getContext(), contains(Pointer));
  if (Value *Known = Flags.lookup(Pointer))
    return Known;
  if (!isa<PHINode, SelectInst>(Pointer))
    return isFromRoot(cast<User>(Pointer)->getOperand(0));
  return mirrorChoice(*cast<Instruction>(Pointer),
                      Type::getInt1Ty(F.getContext()), Flags,
                      [&](Value *Source) { return isFromRoot(Source); });
}

Value *Derivations::offsetOf(Value *Pointer) {
  if (!contains(Pointer))
    return Offsets.lookup(Derived.front());
  if (Value *Known = Offsets.lookup(Pointer))
    return Known;
  Value *Offset = computeOffset(Pointer);
  return Offsets[Pointer] = Offset;
}

Value *Derivations::computeOffset(Value *Pointer) {
  IRBuilder<> B(F.getContext());
  if (auto *I = dyn_cast<Instruction>(Pointer))
    B.SetInsertPoint(I);
  if (isa<PHINode, SelectInst>(Pointer))
    return mirrorChoice(*cast<Instruction>(Pointer), B.getInt64Ty(), Offsets,
                        [&](Value *Source) { return offsetOf(Source); });
  Value *Before = offsetOf(cast<User>(Pointer)->getOperand(0));
  if (!isa<GEPOperator>(Pointer))
    return Before;
  Value *Step = B.CreateSExt(
      emitGEPOffset(&B, F.getDataLayout(), cast<User>(Pointer), true),
      B.getInt64Ty());
  auto *Fixed = dyn_cast<Constant>(Before);
  return Fixed && Fixed->isNullValue() ? Step : B.CreateAdd(Before, Step);
}

} // namespace cucheck

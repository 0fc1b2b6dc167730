#include "device/shadow/Values.h"

#include "device/Roots.h"
#include "device/shadow/Moves.h"
#include "device/shadow/Notes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

/// No instruction loads more.
static constexpr uint64_t MaxLoadBytes = 16;
static constexpr uint64_t MaxLocalBytes = 4096;

static uint64_t storeSize(const Instruction &Access) {
  return Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
}

static bool hasPlainBits(const Instruction &Access) {
  Type *T = getLoadStoreType(&Access);
  const DataLayout &Layout = Access.getDataLayout();
  return !T->isAggregateType() && shadowType(T, Layout) &&
         Layout.typeSizeEqualsStoreSize(T) && storeSize(Access) <= MaxLoadBytes;
}

static AllocaInst *soleLocal(Value *Pointer) {
  auto Roots = findRoots(Pointer);
  return Roots.size() == 1 ? dyn_cast<AllocaInst>(Roots.front()) : nullptr;
}

/// An integer that is 0 only if all of \p Shadow is.
static Value *collapse(IRBuilder<> &B, Value *Shadow) {
  Type *T = Shadow->getType();
  if (!T->isAggregateType())
    return T->isIntegerTy() ? Shadow : bitsOf(B, Shadow);
  Value *Any = B.getFalse();
  for (unsigned I = 0; I < (T->isArrayTy() ? T->getArrayNumElements()
                                           : T->getStructNumElements());
       ++I)
    Any = B.CreateOr(
        Any, B.CreateIsNotNull(collapse(B, B.CreateExtractValue(Shadow, I))));
  return Any;
}

ValueShadows::ValueShadows(Function &F,
                           function_ref<bool(const Instruction &)> Wanted)
    : F(F) {
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I))
      if (hasPlainBits(I) && Wanted(I) &&
          spacesOf(Load->getPointerOperand()).hasShadow())
        Suspects.insert(Load);
  spread();

  SmallVector<Use *> Computations;
  for (Instruction *I : Suspects)
    for (Use &U : I->uses())
      if (isComputation(U) && Wanted(*cast<Instruction>(U.getUser())))
        Computations.push_back(&U);
  for (Use *U : Computations) {
    Value *Shadow = shadowOf(U->get());
    IRBuilder<> B(cast<Instruction>(U->getUser()));
    Note{Note::Kind::Use, collapse(B, Shadow)}.emit(B);
  }
  SmallSetVector<Instruction *, 16> Accesses;
  for (auto &[Slot, Known] : Locals)
    if (Known)
      Accesses.insert_range(Known->Accesses);
  for (Instruction *I : Accesses)
    keepShadow(*I);
}

void ValueShadows::spread() {
  // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
  for (size_t Next = 0; Next < Suspects.size(); ++Next) {
    SmallVector<Use *> Uses(make_pointer_range(Suspects[Next]->uses()));
    for (Use *U : Uses) {
      auto *By = cast<Instruction>(U->getUser());
      if (isMove(*U) && shadowType(By->getType(), F.getDataLayout()))
        Suspects.insert(By);
      else if (isa<StoreInst>(By) && !isComputation(*U))
        followInto(By->getOperand(1));
    }
  }
}

/// Gives the local at \p Pointer a shadow, if all its accesses are in sight.
void ValueShadows::followInto(Value *Pointer) {
  AllocaInst *Slot = soleLocal(Pointer);
  if (!Slot || !Slot->isStaticAlloca() || !Locals.try_emplace(Slot).second)
    return;
  uint64_t Size = *Slot->getAllocationSize(F.getDataLayout());
  auto New = std::make_unique<Local>(Local{Derivations(*Slot, F), {}});
  bool IsRead = false;
  for (Value *Derived : New->Pointers.all())
    for (Use &U : Derived->uses()) {
      auto *By = cast<Instruction>(U.getUser());
      if (New->Pointers.contains(By) || By->isLifetimeStartOrEnd() ||
          isa<ICmpInst>(By))
        continue;
      auto *Fill = dyn_cast<MemIntrinsic>(By);
      bool IsPlain = Fill ? isa<ConstantInt>(Fill->getLength())
                          : getLoadStorePointerOperand(By) == Derived &&
                                !(isa<StoreInst>(By) && !U.getOperandNo()) &&
                                hasPlainBits(*By);
      if (!IsPlain || soleLocal(Derived) != Slot)
        return;
      New->Accesses.insert(By);
      IsRead |= isa<LoadInst>(By) || (Fill && U.getOperandNo());
    }
  if (!IsRead || Size > MaxLocalBytes)
    return;

  IRBuilder<> B(Slot);
  New->Shadow = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Size));
  New->Shadow->setAlignment(Slot->getAlign());
  B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (!New->Shadow->comesBefore(&*B.GetInsertPoint()))
    New->Shadow->moveBefore(F.getEntryBlock().begin());
  B.CreateMemSet(New->Shadow, B.getInt8(0), Size, Slot->getAlign());
  Local &Known = *(Locals[Slot] = std::move(New));
  for (Instruction *I : Known.Accesses)
    if (isa<LoadInst>(I))
      Suspects.insert(I);
    else if (auto *Copy = dyn_cast<MemTransferInst>(I))
      followInto(Copy->getRawDest());
}

ValueShadows::Local *ValueShadows::localAt(Value *Pointer) {
  auto *Found = Locals.find(soleLocal(Pointer));
  return Found == Locals.end() ? nullptr : Found->second.get();
}

/// Null if there is no shadow. An access that is out of bounds is reported as
/// such, and its shadow must not be.
Value *ValueShadows::shadowAddress(IRBuilder<> &B, Value *Pointer,
                                   uint64_t Size) {
  Local *Known = localAt(Pointer);
  uint64_t Length =
      Known ? *Known->Shadow->getAllocationSize(F.getDataLayout()) : 0;
  if (!Known || Size > Length)
    return nullptr;
  Value *Offset = Known->Pointers.offsetOf(Pointer);
  Value *Fits = B.CreateICmpULE(Offset, B.getInt64(Length - Size));
  return B.CreatePtrAdd(Known->Shadow,
                        B.CreateSelect(Fits, Offset, B.getInt64(0)));
}

Value *ValueShadows::loadShadow(LoadInst &Load) {
  IRBuilder<> B(Load.getNextNode());
  B.SetCurrentDebugLocation(Load.getDebugLoc());
  Type *T = shadowType(Load.getType(), F.getDataLayout());
  Value *Pointer = Load.getPointerOperand();
  if (soleLocal(Pointer)) {
    Value *Address = shadowAddress(B, Pointer, storeSize(Load));
    return Address ? B.CreateAlignedLoad(T, Address, Load.getAlign())
                   : static_cast<Value *>(Constant::getNullValue(T));
  }
  // What a bool or an enumeration promises does not hold of the pattern.
  Load.dropUBImplyingAttrsAndMetadata();
  Load.dropPoisonGeneratingMetadata();
  auto Alignment = static_cast<uint8_t>(MinAlign(Load.getAlign().value(), 16));
  return B.CreateBitCast(
      Note{Note::Kind::Load, bitsOf(B, &Load), Pointer, nullptr, Alignment}
          .emit(B),
      T);
}

Value *ValueShadows::shadowOf(Value *V) {
  Type *T = shadowType(V->getType(), F.getDataLayout());
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Suspects.contains(I))
    return Constant::getNullValue(T);
  if (Value *Known = Shadows.lookup(V))
    return Known;
  IRBuilder<> B(I);
  Value *Shadow = nullptr;
  if (auto *Phi = dyn_cast<PHINode>(I)) {
    PHINode *Merged = B.CreatePHI(T, Phi->getNumIncomingValues());
    Shadows[V] = Shadow = Merged;
    for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks()))
      Merged->addIncoming(shadowOf(Incoming), Block);
  } else if (auto *Load = dyn_cast<LoadInst>(I)) {
    Shadow = loadShadow(*Load);
  } else {
    Shadow = moveShadow(B, *I, [&](Value *Part) { return shadowOf(Part); });
  }
  return Shadows[V] = Shadow;
}

void ValueShadows::keepShadow(Instruction &Write) {
  IRBuilder<> B(&Write);
  if (auto *Store = dyn_cast<StoreInst>(&Write)) {
    Value *Shadow = shadowOf(Store->getValueOperand());
    if (Value *To =
            shadowAddress(B, Store->getPointerOperand(), storeSize(Write)))
      B.CreateAlignedStore(Shadow, To, Store->getAlign());
    return;
  }
  auto *Fill = dyn_cast<MemIntrinsic>(&Write);
  uint64_t Size =
      Fill ? cast<ConstantInt>(Fill->getLength())->getZExtValue() : 0;
  Value *To = Fill ? shadowAddress(B, Fill->getRawDest(), Size) : nullptr;
  if (!To)
    return;
  auto *Copy = dyn_cast<MemTransferInst>(Fill);
  if (Value *From =
          Copy ? shadowAddress(B, Copy->getRawSource(), Size) : nullptr)
    B.CreateMemMove(To, Fill->getDestAlign(), From, Copy->getSourceAlign(),
                    Size);
  else
    B.CreateMemSet(To, B.getInt8(0), Size, Fill->getDestAlign());
}

} // namespace cucheck

#include "device/checks/init/Values.h"

#include "device/model/BoundsPlaceholders.h"
#include "device/model/Effects.h"
#include "device/model/Moves.h"
#include "device/model/Roots.h"
#include "device/model/ShadowPlaceholders.h"
#include "device/model/Target.h"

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

static unsigned countParts(const Type *Aggregate) {
  return Aggregate->isArrayTy() ? Aggregate->getArrayNumElements()
                                : Aggregate->getStructNumElements();
}

/// An integer that is 0 only if all of \p Shadow is.
static Value *collapse(IRBuilder<> &B, Value *Shadow) {
  Type *T = Shadow->getType();
  if (!T->isAggregateType())
    return T->isIntegerTy() ? Shadow : bitsOf(B, Shadow);
  Value *Any = B.getFalse();
  for (unsigned I = 0; I < countParts(T); ++I)
    Any = B.CreateOr(
        Any, B.CreateIsNotNull(collapse(B, B.CreateExtractValue(Shadow, I))));
  return Any;
}

/// Whether a value of type \p T has whole words, and few enough to look at.
/// A pointer that nothing has written is caught as a wild one.
static bool hasWords(Type *T, const DataLayout &Layout) {
  constexpr uint64_t MaxBytes = 64;
  return !T->isPointerTy() && shadowType(T, Layout) &&
         Layout.typeSizeEqualsStoreSize(T) &&
         Layout.getTypeStoreSize(T) % 4 == 0 &&
         Layout.getTypeStoreSize(T) <= MaxBytes;
}

/// The shadow of \p V, which has been read from \p Pointer. Without a pointer,
/// \p V re-enters from a call or a shuffle.
static Value *markWords(IRBuilder<> &B, Value *V, Value *Pointer = nullptr) {
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  Type *Own = V->getType();
  Type *T = shadowType(Own, Layout);
  Value *Shadow = Constant::getNullValue(T);
  if (!hasWords(Own, Layout))
    return Shadow;
  if (!T->isAggregateType())
    return B.CreateBitCast(
        ShadowPlaceholder{ShadowEvent::Load, bitsOf(B, V), Pointer, nullptr, 4}
            .emitOpaque(B),
        T);
  for (unsigned I = 0; I < countParts(T); ++I)
    Shadow = B.CreateInsertValue(
        Shadow,
        markWords(B, B.CreateExtractValue(V, I),
                  Pointer ? B.CreateConstGEP2_32(Own, Pointer, 0, I) : nullptr),
        I);
  return Shadow;
}

/// Whether \p A is a load in inline PTX that yields what it reads, as __ldcs
/// is.
static bool isAssemblyLoad(const Access &A) {
  const auto *Call = dyn_cast<CallInst>(A.I);
  const auto *Size = dyn_cast<ConstantInt>(A.Size);
  if (!Call || !Call->isInlineAsm() || A.Flags != abi::Reads || !Size)
    return false;
  const DataLayout &Layout = Call->getDataLayout();

  return effectsOf(*Call).IsSingleLoad && hasWords(Call->getType(), Layout) &&
         Size->equalsInt(Layout.getTypeStoreSize(Call->getType()));
}

static bool isSelfCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledFunction() == I.getFunction();
}

/// Where the placeholder for \p User goes. After a recursive call it would
/// prevent tail-call elimination, and the stack might overflow.
static Instruction *placeOfUse(Instruction *User, const Value *Shadow) {
  for (Instruction *I = User->getPrevNode(); I && I != Shadow;
       I = I->getPrevNode())
    if (isSelfCall(*I))
      return I;
  return User;
}

/// Whether \p By only computes numbers, as the code around a matrix product
/// does for each element of a tile.
static bool isTileArithmetic(const Instruction &By) {
  if (isPtx(By))
    return !By.getType()->isVoidTy() && effectsOf(By).Accesses.empty();
  return By.getType()->isFPOrFPVectorTy() && !isa<LoadInst, AtomicRMWInst>(By);
}

ValueShadows::ValueShadows(Function &F, ArrayRef<Access> Accesses,
                           function_ref<bool(const Instruction &)> Wanted,
                           const SourceFacts &Facts)
    : F(F), Wanted(Wanted), Facts(Facts),
      IsRecursive(any_of(instructions(F), isSelfCall)) {
  for (const Access &A : Accesses)
    if (isAssemblyLoad(A) && Wanted(*A.I) && spacesOf(A.Pointer).hasShadow()) {
      Addresses[cast<CallInst>(A.I)] = A.Pointer;
      Tainted.insert(A.I);
    }
  findSources();
  size_t FirstFromTile = spreadTilesLast();

  SmallVector<std::pair<Use *, uint8_t>> Marked;
  for (auto [Number, V] : enumerate(Tainted))
    for (Use &U : V->uses()) {
      auto &By = *cast<Instruction>(U.getUser());
      bool Computes = isComputation(U);
      if (Computes && Number >= FirstFromTile && isTileArithmetic(By))
        continue;
      if ((Computes || isEscape(U)) && Wanted(By))
        Marked.emplace_back(&U, Computes ? 0 : ShadowPlaceholder::IsEscape);
    }
  for (auto [U, Flags] : Marked) {
    Value *Shadow = shadowOf(U->get());
    auto *By = cast<Instruction>(U->getUser());
    IRBuilder<> B(IsRecursive ? placeOfUse(By, Shadow) : By);
    B.SetCurrentDebugLocation(By->getDebugLoc());
    ShadowPlaceholder N{ShadowEvent::Use, collapse(B, usedPart(B, *U, Shadow))};
    N.Flags = Flags;
    N.emit(B);
  }
  SmallSetVector<Instruction *, 16> Followed;
  for (auto &[Slot, Known] : Locals)
    if (Known)
      Followed.insert_range(Known->Accesses);
  for (Instruction *I : Followed)
    keepShadow(*I);
}

/// Whether \p I may call a function whose values are followed as these are.
bool ValueShadows::callsUser(const Instruction &I) const {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || Call->isInlineAsm() || isBoundsPlaceholder(I) || !Wanted(I))
    return false;
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return !Callee || Wanted(Callee->front().back());
  return !Callee->isIntrinsic() && !isSystemCall(*Callee) &&
         !isToolkitFunction(*Callee, Facts);
}

void ValueShadows::findSources() {
  const DataLayout &Layout = F.getDataLayout();
  // A function that only libraries call receives no value that escaped from the
  // user's code.
  bool HasReentries =
      !isKernel(F) && Wanted(F.front().back()) &&
      (!F.isDiscardableIfUnused() || any_of(F.users(), [&](const User *By) {
        const auto *Call = dyn_cast<CallInst>(By);
        return !Call || Wanted(*Call);
      }));
  for (Argument &Each : F.args())
    if (HasReentries && hasWords(Each.getType(), Layout))
      Tainted.insert(&Each);

  SmallVector<AllocaInst *> PassedToCalls;
  for (Instruction &I : instructions(F)) {
    if (callsUser(I)) {
      if (hasWords(I.getType(), Layout) && !isSelfCall(I))
        Tainted.insert(&I);
      for (Value *Given : cast<CallInst>(I).args())
        if (Given->getType()->isPointerTy())
          PassedToCalls.push_back(soleLocal(Given));
    }
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Wanted(I))
      continue;
    Value *Pointer = Load->getPointerOperand();
    Spaces In = spacesOf(Pointer);
    if (hasPlainBits(I) && In.hasShadow())
      Tainted.insert(Load);
    if (!In.isLocal() || !hasWords(I.getType(), Layout))
      continue;
    if (AllocaInst *Slot = soleLocal(Pointer)) {
      Reads[Slot].push_back(Load);
    } else if (HasReentries) {
      Reentries.insert(Load);
      Tainted.insert(Load);
    }
  }
  for (AllocaInst *Slot : PassedToCalls)
    if (Slot)
      giveUp(Slot);
}

/// Tensor cores work on whole tiles, so kernels compute with the padding of a
/// partly filled one and drop those results. Returns the position in Tainted of
/// the first value that can only come from a tile.
size_t ValueShadows::spreadTilesLast() {
  SmallVector<Value *> FromTiles;
  if (any_of(instructions(F),
             [](Instruction &I) { return effectsOf(I).MultipliesMatrices; }))
    Tainted.remove_if([&](Value *V) {
      Value *Pointer = isa<CallInst>(V) ? Addresses.lookup(cast<CallInst>(V))
                                        : getLoadStorePointerOperand(V);
      Spaces In = Pointer ? spacesOf(Pointer) : Spaces();
      bool IsFromTile = In.Shared && !In.Global;
      if (IsFromTile)
        FromTiles.push_back(V);
      return IsFromTile;
    });
  spread(0);
  size_t First = Tainted.size();
  Tainted.insert_range(FromTiles);
  spread(First);
  return First;
}

void ValueShadows::spread(size_t First) {
  for (size_t Next = First; Next < Tainted.size(); ++Next) {
    SmallVector<Use *> Uses(make_pointer_range(Tainted[Next]->uses()));
    for (Use *U : Uses) {
      auto *By = cast<Instruction>(U->getUser());
      if ((isMove(*U) && shadowType(By->getType(), F.getDataLayout())) ||
          (isShuffled(*U) && By->getType() == U->get()->getType()))
        Tainted.insert(By);
      else if (isa<StoreInst>(By) && !isComputation(*U))
        followInto(By->getOperand(1));
    }
  }
}

/// Gives up following \p Slot: a store to it becomes an escape, and a load from
/// it a re-entry.
void ValueShadows::giveUp(AllocaInst *Slot) {
  Locals.try_emplace(Slot);
  Escaping.insert(Slot);
  Reentries.insert_range(Reads[Slot]);
  Tainted.insert_range(std::exchange(Reads[Slot], {}));
}

bool ValueShadows::isEscape(const Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  if (!hasWords(U->getType(), F.getDataLayout()))
    return false;
  if (auto *Store = dyn_cast<StoreInst>(By)) {
    if (AllocaInst *Slot = soleLocal(Store->getPointerOperand()))
      return Escaping.contains(Slot);
    // A function's parameter may point to a local of its caller's.
    return !isKernel(F) &&
           any_of(findRoots(Store->getPointerOperand()), IsaPred<Argument>);
  }
  return (isa<ReturnInst>(By) && !IsRecursive) || isShuffled(U) ||
         callsUser(*By);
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
          isa<ICmpInst>(By) || isForDebugger(U))
        continue;
      auto *Fill = dyn_cast<MemIntrinsic>(By);
      bool IsPlain = Fill ? isa<ConstantInt>(Fill->getLength())
                          : getLoadStorePointerOperand(By) == Derived &&
                                !(isa<StoreInst>(By) && !U.getOperandNo()) &&
                                hasPlainBits(*By);
      if (!IsPlain || soleLocal(Derived) != Slot)
        return giveUp(Slot);
      New->Accesses.insert(By);
      IsRead |= isa<LoadInst>(By) || (Fill && U.getOperandNo());
    }
  if (!IsRead)
    return;
  if (Size > MaxLocalBytes)
    return giveUp(Slot);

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
      Tainted.insert(I);
    else if (auto *Copy = dyn_cast<MemTransferInst>(I)) {
      followInto(Copy->getRawDest());
      if (Escaping.contains(soleLocal(Copy->getRawDest())))
        Escaping.insert(Slot);
    }
}

ValueShadows::Local *ValueShadows::localAt(Value *Pointer) {
  auto *Found = Locals.find(soleLocal(Pointer));
  return Found == Locals.end() ? nullptr : Found->second.get();
}

/// Null if there is no shadow. The offset is clamped, so that an access which
/// is out of bounds is reported once, and not again for its shadow.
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
  if (Reentries.contains(&Load))
    return markWords(B, &Load);
  if (soleLocal(Pointer)) {
    Value *Address = shadowAddress(B, Pointer, storeSize(Load));
    return Address ? B.CreateAlignedLoad(T, Address, Load.getAlign())
                   : static_cast<Value *>(Constant::getNullValue(T));
  }
  // The pattern is not a valid bool or enumerator, so the optimiser must not
  // assume that it loads one.
  Load.dropUBImplyingAttrsAndMetadata();
  Load.dropPoisonGeneratingMetadata();
  auto Alignment = static_cast<uint8_t>(MinAlign(Load.getAlign().value(), 16));
  return B.CreateBitCast(ShadowPlaceholder{ShadowEvent::Load, bitsOf(B, &Load),
                                           Pointer, nullptr, Alignment}
                             .emitOpaque(B),
                         T);
}

Value *ValueShadows::resultShadow(CallInst &Call) {
  IRBuilder<> B(Call.getNextNode());
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  const Use *Sent = find_if(Call.args(), isShuffled);
  if (Sent == Call.arg_end())
    return markWords(B, &Call, Addresses.lookup(&Call));
  // A loop may shuffle its own result, so the shadow of the result must exist
  // before that of the operand is asked for.
  ShadowPlaceholder N{ShadowEvent::Load, bitsOf(B, &Call), nullptr, nullptr, 4};
  N.Flags = ShadowPlaceholder::IsShuffled;
  Value *Shadow = Shadows[&Call] = N.emitOpaque(B);
  Value *Before = shadowOf(Sent->get());
  B.SetInsertPoint(N.Call);
  N.Call->setArgOperand(2, B.CreateIntToPtr(Before, B.getPtrTy()));
  return Shadow;
}

Value *ValueShadows::shadowOf(Value *V) {
  Type *T = shadowType(V->getType(), F.getDataLayout());
  if (!Tainted.contains(V))
    return Constant::getNullValue(T);
  if (Value *Known = Shadows.lookup(V))
    return Known;
  auto *I = dyn_cast<Instruction>(V);
  IRBuilder<> B(I ? I : &*F.front().getFirstNonPHIOrDbgOrAlloca());
  if (!I) {
    if (DISubprogram *Source = F.getSubprogram())
      B.SetCurrentDebugLocation(
          DILocation::get(F.getContext(), Source->getLine(), 0, Source));
    return Shadows[V] = markWords(B, V);
  }
  auto ShadowOf = [&](Value *Part) { return shadowOf(Part); };
  Value *Shadow = nullptr;
  if (isa<PHINode>(I)) {
    Shadow = mirrorChoice(*I, T, Shadows, ShadowOf);
  } else if (auto *Load = dyn_cast<LoadInst>(I)) {
    Shadow = loadShadow(*Load);
  } else if (auto *Call = dyn_cast<CallInst>(I);
             Call && none_of(Call->args(), isMove)) {
    Shadow = resultShadow(*Call);
  } else {
    Shadow = moveShadow(B, *I, ShadowOf);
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

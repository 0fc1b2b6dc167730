#include "device/shadow/Notes.h"

#include "device/Accesses.h"
#include "device/DeviceRuntime.h"
#include "device/Roots.h"
#include "device/early/Markers.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// The source's own annotations have a line number in the place of the tag.
static constexpr uint32_t NoteMark = 0xc5;
static constexpr StringLiteral UpdateMark = "cucheck.update";

CallInst *Note::emit(IRBuilder<> &B) const {
  auto AsPointer = [&](Value *V) -> Value * {
    if (!V)
      return ConstantPointerNull::get(B.getPtrTy());
    return V->getType()->isPointerTy() ? B.CreateAddrSpaceCast(V, B.getPtrTy())
                                       : B.CreateIntToPtr(V, B.getPtrTy());
  };
  uint32_t Tag =
      NoteMark << 24 | static_cast<uint32_t>(What) << 16 | Flags << 8 | Detail;
  CallInst *New = B.CreateIntrinsic(
      Intrinsic::annotation, {Operand->getType(), B.getPtrTy()},
      {Operand, AsPointer(Pointer), AsPointer(Extra), B.getInt32(Tag)});
  New->setCannotMerge();
  for (unsigned N : {1, 2}) {
    New->addParamAttr(N, Attribute::ReadNone);
    New->addParamAttr(
        N, Attribute::getWithCaptureInfo(B.getContext(), CaptureInfo::none()));
  }
  return New;
}

Value *Note::emitLoad(IRBuilder<> &B) {
  Operand =
      B.CreateBitCast(Operand, FixedVectorType::get(Operand->getType(), 1));
  Call = emit(B);
  return B.CreateExtractElement(Call, uint64_t{0});
}

void Note::addFlags(uint8_t More) const {
  auto *Tag = cast<ConstantInt>(Call->getArgOperand(3));
  Call->setArgOperand(
      3, ConstantInt::get(Tag->getType(), Tag->getZExtValue() | More << 8));
}

Value *Note::extraWord(IRBuilder<> &B) const {
  if (Operator::getOpcode(Extra) == Instruction::IntToPtr)
    return B.CreateZExtOrTrunc(cast<User>(Extra)->getOperand(0),
                               B.getInt32Ty());
  return B.CreatePtrToInt(Extra, B.getInt32Ty());
}

uint64_t Note::pieceSize() const {
  constexpr uint64_t Word = 4;
  uint64_t Bytes = Operand->getType()->getScalarSizeInBits() / 8;
  if (What == Kind::Load)
    return MinAlign(MinAlign(Bytes, Detail), Word);
  if (What == Kind::Store)
    return Bytes;
  // A predicate makes it a choice between the size and 0.
  Value *Size = Operand;
  if (auto *Choice = dyn_cast<SelectInst>(Size))
    Size = Choice->getTrueValue();
  auto *Fixed = dyn_cast<ConstantInt>(Size);
  return Fixed ? MinAlign(Fixed->getZExtValue(), Word) : Word;
}

void Note::erase(Value *Shadow) const {
  Call->replaceAllUsesWith(Shadow ? Shadow
                                  : Constant::getNullValue(Call->getType()));
  Call->eraseFromParent();
}

std::optional<Note> asNote(Value &V) {
  auto *Call = dyn_cast<IntrinsicInst>(&V);
  if (!Call || Call->getIntrinsicID() != Intrinsic::annotation)
    return std::nullopt;
  auto *Fixed = dyn_cast<ConstantInt>(Call->getArgOperand(3));
  uint64_t Tag = Fixed ? Fixed->getZExtValue() : 0;
  if (Tag >> 24 != NoteMark)
    return std::nullopt;
  return Note{static_cast<Note::Kind>(Tag >> 16 & 0xff),
              Call->getArgOperand(0),
              Call->getArgOperand(1),
              Call->getArgOperand(2),
              static_cast<uint8_t>(Tag),
              static_cast<uint8_t>(Tag >> 8),
              Call};
}

SmallVector<Note, 0> notesOf(Function &F) {
  SmallVector<Note, 0> Found;
  for (Instruction &I : instructions(F))
    if (std::optional<Note> N = asNote(I))
      Found.push_back(*N);
  return Found;
}

void unwrapLoads(Function &F) {
  for (Note N : notesOf(F)) {
    if (!N.Call->getType()->isVectorTy())
      continue;
    IRBuilder<> B(N.Call);
    auto *Cast = dyn_cast<BitCastInst>(N.Call->getArgOperand(0));
    N.Extra = N.Call->getArgOperand(2);
    N.Operand =
        B.CreateBitCast(Cast ? Cast->getOperand(0) : N.Call->getArgOperand(0),
                        N.Call->getType()->getScalarType());
    Value *Shadow = N.emit(B);
    for (Use &U : make_early_inc_range(N.Call->uses()))
      if (auto *By = cast<Instruction>(U.getUser());
          isa<ExtractElementInst, BitCastInst>(By)) {
        By->replaceAllUsesWith(B.CreateBitCast(Shadow, By->getType()));
        By->eraseFromParent();
      }
    N.erase(N.Call->use_empty() ? nullptr
                                : B.CreateBitCast(Shadow, N.Call->getType()));
    if (Cast && Cast->use_empty())
      Cast->eraseFromParent();
  }
}

Spaces spacesOf(Value *Pointer) {
  Spaces Found;
  auto Roots = findRoots(Pointer);
  for (Value *Root : Roots) {
    unsigned Space = Root->getType()->getPointerAddressSpace();
    auto *Parameter = dyn_cast<Argument>(Root);
    if (isa<AllocaInst, ConstantData, Function>(Root) ||
        (Parameter && Parameter->hasByValAttr()) || Space == LocalSpace)
      continue;
    if (auto *Global = dyn_cast<GlobalVariable>(Root)) {
      (Space == SharedSpace ? Found.Shared : Found.Static) = true;
      if (Space == SharedSpace && Roots.size() == 1)
        Found.Variable = Global;
      continue;
    }
    Found.Global |= Space == GlobalSpace || Space == GenericSpace;
    Found.Shared |= Space == SharedSpace ||
                    (Space == GenericSpace && !asParameterWord(Root));
  }
  return Found;
}

bool removeLocalNotes(Function &F) {
  bool Any = false;
  for (const Note &N : notesOf(F))
    if (!isa<Constant>(N.Pointer) && spacesOf(N.Pointer).isLocal()) {
      N.erase();
      Any = true;
    }
  return Any;
}

/// The access of \p I, if it is an atomic operation.
static std::optional<Access> updateOf(Instruction &I) {
  SmallVector<Access, 2> Found;
  if (auto *Call = dyn_cast<CallBase>(&I); !Call)
    addPlainAccesses(I, Found);
  else if (Call->isInlineAsm())
    addAssemblyAccesses(*Call, Found);
  else if (isa<IntrinsicInst>(Call))
    addIntrinsicAccesses(*Call, Found);
  if (Found.size() == 1 && Found.front().Flags == Updates)
    return Found.front();
  return std::nullopt;
}

void attachUpdates(Function &F) {
  for (const Note &N : notesOf(F)) {
    if (N.What != Note::Kind::Update)
      continue;
    Instruction *Next = N.Call->getNextNode();
    while (Next && (!Next->mayHaveSideEffects() || isMarker(*Next)))
      Next = Next->getNextNode();
    if (Next && updateOf(*Next)) {
      Next->setMetadata(UpdateMark, MDNode::get(F.getContext(), {}));
      N.erase();
    }
  }
}

void detachUpdates(Function &F) {
  for (const Access &A : findAccesses(F).Known)
    if (A.I->getMetadata(UpdateMark)) {
      IRBuilder<> B(A.I);
      Note{Note::Kind::Update, B.CreateZExt(A.Size, B.getInt64Ty()), A.Pointer}
          .emit(B);
      A.I->setMetadata(UpdateMark, nullptr);
    }
}

Value *bitsOf(IRBuilder<> &B, Value *V) {
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  Type *T = V->getType();
  if (T->isPtrOrPtrVectorTy())
    V = B.CreatePtrToInt(V, Layout.getIntPtrType(T));
  else if (!T->isIntOrIntVectorTy() && !T->isFPOrFPVectorTy())
    return nullptr;
  return B.CreateZExt(
      B.CreateBitCast(V, B.getIntNTy(Layout.getTypeSizeInBits(T))),
      B.getIntNTy(Layout.getTypeStoreSizeInBits(T)));
}

} // namespace cucheck

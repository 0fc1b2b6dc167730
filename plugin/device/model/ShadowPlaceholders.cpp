#include "device/model/ShadowPlaceholders.h"

#include "device/model/Roots.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// The top byte of the tag. An annotation in the user's source has a line
/// number there, which is never this large.
static constexpr uint32_t TagPrefix = 0xc5;

CallInst *ShadowPlaceholder::emit(IRBuilder<> &B) const {
  auto AsPointer = [&](Value *V) -> Value * {
    if (!V)
      return ConstantPointerNull::get(B.getPtrTy());
    return V->getType()->isPointerTy() ? B.CreateAddrSpaceCast(V, B.getPtrTy())
                                       : B.CreateIntToPtr(V, B.getPtrTy());
  };
  uint32_t Tag =
      TagPrefix << 24 | static_cast<uint32_t>(What) << 16 | Flags << 8 | Detail;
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

Value *ShadowPlaceholder::emitOpaque(IRBuilder<> &B) {
  Operand =
      B.CreateBitCast(Operand, FixedVectorType::get(Operand->getType(), 1));
  Call = emit(B);
  return B.CreateExtractElement(Call, uint64_t{0});
}

void ShadowPlaceholder::addFlags(uint8_t More) const {
  auto *Tag = cast<ConstantInt>(Call->getArgOperand(3));
  Call->setArgOperand(
      3, ConstantInt::get(Tag->getType(), Tag->getZExtValue() | More << 8));
}

Value *ShadowPlaceholder::extraWord(IRBuilder<> &B, unsigned Bits) const {
  if (Operator::getOpcode(Extra) == Instruction::IntToPtr)
    return B.CreateZExtOrTrunc(cast<User>(Extra)->getOperand(0),
                               B.getIntNTy(Bits));
  return B.CreatePtrToInt(Extra, B.getIntNTy(Bits));
}

uint64_t ShadowPlaceholder::pieceSize() const {
  constexpr uint64_t Word = 4;
  uint64_t Bytes = Operand->getType()->getScalarSizeInBits() / 8;
  if (What == ShadowEvent::Load)
    return MinAlign(MinAlign(Bytes, Detail), Word);
  if (What == ShadowEvent::Store)
    return Bytes;
  // A predicate makes it a choice between the size and 0.
  Value *Size = Operand;
  if (auto *Choice = dyn_cast<SelectInst>(Size))
    Size = Choice->getTrueValue();
  auto *Fixed = dyn_cast<ConstantInt>(Size);
  return Fixed ? MinAlign(Fixed->getZExtValue(), Word) : Word;
}

void ShadowPlaceholder::erase(Value *Shadow) const {
  if (Shadow && Shadow->getType() != Call->getType())
    Shadow = IRBuilder<>(Call).CreateBitCast(Shadow, Call->getType());
  Call->replaceAllUsesWith(Shadow ? Shadow
                                  : Constant::getNullValue(Call->getType()));
  Call->eraseFromParent();
}

std::optional<ShadowPlaceholder> asShadowPlaceholder(Value &V) {
  auto *Call = dyn_cast<IntrinsicInst>(&V);
  if (!Call || Call->getIntrinsicID() != Intrinsic::annotation)
    return std::nullopt;
  auto *Fixed = dyn_cast<ConstantInt>(Call->getArgOperand(3));
  uint64_t Tag = Fixed ? Fixed->getZExtValue() : 0;
  if (Tag >> 24 != TagPrefix)
    return std::nullopt;
  return ShadowPlaceholder{static_cast<ShadowEvent>(Tag >> 16 & 0xff),
                           Call->getArgOperand(0),
                           Call->getArgOperand(1),
                           Call->getArgOperand(2),
                           static_cast<uint8_t>(Tag),
                           static_cast<uint8_t>(Tag >> 8),
                           Call};
}

SmallVector<ShadowPlaceholder, 0>
shadowPlaceholdersOf(Function &F, ShadowEvent First, ShadowEvent Last) {
  SmallVector<ShadowPlaceholder, 0> Found;
  for (Instruction &I : instructions(F))
    if (std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I);
        N && N->What >= First && N->What <= Last)
      Found.push_back(*N);
  return Found;
}

bool syncsGrid(Function &F) {
  return !shadowPlaceholdersOf(F, ShadowEvent::GridSync, ShadowEvent::GridSync)
              .empty();
}

void unwrapLoads(Function &F) {
  for (ShadowPlaceholder N : shadowPlaceholdersOf(F)) {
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

bool removeLocalPlaceholders(Function &F) {
  bool Any = false;
  for (const ShadowPlaceholder &N :
       shadowPlaceholdersOf(F, ShadowEvent::Load, ShadowEvent::Observation))
    if (!isa<Constant>(N.Pointer) && spacesOf(N.Pointer).isLocal()) {
      N.erase();
      Any = true;
    }
  return Any;
}

} // namespace cucheck

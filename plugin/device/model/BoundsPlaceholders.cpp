#include "device/model/BoundsPlaceholders.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

// An annotation in the user's source has a null or a global as its last
// operand. A placeholder has a number.
static constexpr unsigned VariableOperand = 3;
static constexpr unsigned NumberOperand = 4;

static std::optional<uint64_t> numberOf(const Value &V, Intrinsic::ID Kind) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  uint64_t Number = 0;
  if (Call && Call->getIntrinsicID() == Kind &&
      isa<ConstantInt>(Call->getArgOperand(VariableOperand)) &&
      match(Call->getArgOperand(NumberOperand),
            m_IntToPtr(m_ConstantInt(Number))))
    return Number;
  return std::nullopt;
}

static unsigned variableOf(const Value &V) {
  return cast<ConstantInt>(cast<CallInst>(V).getArgOperand(VariableOperand))
      ->getZExtValue();
}

static CallInst *annotate(IRBuilder<> &B, Intrinsic::ID Kind,
                          std::array<Value *, 3> Words, unsigned Variable,
                          uint64_t Number) {
  auto Pointer = [&](Value *V) { return B.CreateIntToPtr(V, B.getPtrTy()); };
  CallInst *Call = B.CreateIntrinsic(Kind, {B.getPtrTy(), B.getPtrTy()},
                                     {Pointer(Words[0]), Pointer(Words[1]),
                                      Pointer(Words[2]), B.getInt32(Variable),
                                      Pointer(B.getInt64(Number))});
  Call->setCannotMerge();
  return Call;
}

bool BoundsPlaceholder::isAlwaysSafe() const {
  auto *Limit = dyn_cast<ConstantInt>(Length);
  auto *Bytes = dyn_cast<ConstantInt>(Size);
  if (!Limit || !Bytes || Bytes->getValue().ugt(Limit->getValue()))
    return Bytes && Bytes->isZero();
  const APInt *Fixed = nullptr;
  return match(Offset, m_APInt(Fixed)) &&
         Fixed->ule(Limit->getValue() - Bytes->getValue());
}

void BoundsPlaceholder::emit(IRBuilder<> &B) const {
  annotate(B, Intrinsic::var_annotation, {Offset, Size, Length}, Variable,
           Flags | static_cast<uint64_t>(Space));
}

bool isBoundsPlaceholder(const Value &V) {
  return numberOf(V, Intrinsic::var_annotation).has_value();
}

std::optional<BoundsPlaceholder> asBoundsPlaceholder(Instruction &I) {
  std::optional<uint64_t> Number = numberOf(I, Intrinsic::var_annotation);
  if (!Number)
    return std::nullopt;
  IRBuilder<> B(&I);
  auto Word = [&](unsigned N) {
    Value *Integer = nullptr;
    return match(I.getOperand(N), m_IntToPtr(m_Value(Integer)))
               ? B.CreateZExtOrTrunc(Integer, B.getInt64Ty())
               : B.CreatePtrToInt(I.getOperand(N), B.getInt64Ty());
  };
  return BoundsPlaceholder{
      Word(0),
      Word(1),
      Word(2),
      variableOf(I),
      static_cast<abi::Space>(*Number & abi::AlignmentMask),
      static_cast<int32_t>(*Number & ~abi::AlignmentMask)};
}

bool removeSafePlaceholders(Function &F) {
  bool Any = false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isBoundsPlaceholder(I) && all_of(I.operands(), IsaPred<Constant>) &&
        asBoundsPlaceholder(I)->isAlwaysSafe()) {
      I.eraseFromParent();
      Any = true;
    }
  return Any;
}

Value *MemberPlaceholder::emit(IRBuilder<> &B, Value *Address) const {
  CallInst *Call =
      annotate(B, Intrinsic::ptr_annotation,
               {Address, B.getInt64(0), B.getInt64(0)}, Variable, Length);
  Call->setDoesNotAccessMemory();
  return Call;
}

std::optional<MemberPlaceholder> asMember(const Value &V) {
  if (auto Length = numberOf(V, Intrinsic::ptr_annotation))
    return MemberPlaceholder{variableOf(V), *Length};
  return std::nullopt;
}

bool isMemberExit(const Value &V) {
  return numberOf(V, Intrinsic::ptr_annotation) == MemberPlaceholder::Exit;
}

void removeBoundsPlaceholders(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (asMember(I))
      I.replaceAllUsesWith(I.getOperand(0));
    else if (!isBoundsPlaceholder(I))
      continue;
    I.eraseFromParent();
  }
}

} // namespace cucheck

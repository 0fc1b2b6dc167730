#include "device/early/Markers.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

// The source's own annotations end in a null or a global, and these in a
// number.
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

bool Marker::isSettled() const {
  auto *Limit = dyn_cast<ConstantInt>(Length);
  auto *Bytes = dyn_cast<ConstantInt>(Size);
  if (!Limit || !Bytes || Bytes->getValue().ugt(Limit->getValue()))
    return Bytes && Bytes->isZero();
  const APInt *Fixed = nullptr;
  return match(Offset, m_APInt(Fixed)) &&
         Fixed->ule(Limit->getValue() - Bytes->getValue());
}

void Marker::emit(IRBuilder<> &B) const {
  annotate(B, Intrinsic::var_annotation, {Offset, Size, Length}, Variable,
           Flags | static_cast<uint64_t>(Space));
}

bool isMarker(const Value &V) {
  return numberOf(V, Intrinsic::var_annotation).has_value();
}

std::optional<Marker> asMarker(Instruction &I) {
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
  return Marker{Word(0),
                Word(1),
                Word(2),
                variableOf(I),
                static_cast<abi::Space>(*Number & abi::AlignmentMask),
                static_cast<int32_t>(*Number & ~abi::AlignmentMask)};
}

bool removeSettledMarkers(Function &F) {
  bool Any = false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isMarker(I) && all_of(I.operands(), IsaPred<Constant>) &&
        asMarker(I)->isSettled()) {
      I.eraseFromParent();
      Any = true;
    }
  return Any;
}

Value *Member::emit(IRBuilder<> &B, Value *Address) const {
  CallInst *Call =
      annotate(B, Intrinsic::ptr_annotation,
               {Address, B.getInt64(0), B.getInt64(0)}, Variable, Length);
  Call->setDoesNotAccessMemory();
  return Call;
}

std::optional<Member> asMember(const Value &V) {
  if (auto Length = numberOf(V, Intrinsic::ptr_annotation))
    return Member{variableOf(V), *Length};
  return std::nullopt;
}

bool isMemberExit(const Value &V) {
  return numberOf(V, Intrinsic::ptr_annotation) == Member::Exit;
}

void removeStandIns(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (asMember(I))
      I.replaceAllUsesWith(I.getOperand(0));
    else if (!isMarker(I))
      continue;
    I.eraseFromParent();
  }
}

} // namespace cucheck

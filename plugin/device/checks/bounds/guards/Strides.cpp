#include "device/checks/bounds/guards/Strides.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static constexpr unsigned MaxIncrements = 64;

Strides::Strides(const Loop &L)
    : L(L), B(L.getLoopPreheader()->getTerminator()) {}

/// If \p V adds something invariant to one other value, that value.
static Value *incremented(Value *V, const Loop &L) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return nullptr;
  auto IsInvariant = [&](Value *Part) { return L.isLoopInvariant(Part); };
  if (auto *Offset = dyn_cast<GetElementPtrInst>(I))
    return all_of(Offset->indices(), IsInvariant) ? I->getOperand(0) : nullptr;
  bool Adds = match(I, m_AddLike(m_Value(), m_Value()));
  if ((Adds || I->getOpcode() == Instruction::Sub) &&
      IsInvariant(I->getOperand(1)))
    return I->getOperand(0);
  return Adds && IsInvariant(I->getOperand(0)) ? I->getOperand(1) : nullptr;
}

bool Strides::isCounter(PHINode &Phi) {
  if (Phi.getParent() != L.getHeader())
    return false;
  Value *V = Phi.getIncomingValueForBlock(L.getLoopLatch());
  for (unsigned I = 0; V && V != &Phi && I < MaxIncrements; ++I)
    V = incremented(V, L);
  return V == &Phi;
}

bool Strides::decideLinear(Instruction &I) {
  Type *T = I.getType();
  if (T->isPointerTy() ? I.getDataLayout().getIndexTypeSizeInBits(T) != 64
                       : !T->isIntegerTy() || T->getIntegerBitWidth() > 64)
    return false;
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return isCounter(*Phi);
  auto IsInvariant = [&](unsigned N) {
    return L.isLoopInvariant(I.getOperand(N));
  };
  bool Suits = false;
  switch (I.getOpcode()) {
  case Instruction::Mul:
    Suits = IsInvariant(0) || IsInvariant(1);
    break;
  case Instruction::Shl:
    Suits = isa<ConstantInt>(I.getOperand(1));
    break;
  case Instruction::SExt:
  case Instruction::ZExt:
    Suits = I.getOperand(0)->getType()->getIntegerBitWidth() <= 32;
    break;
  case Instruction::GetElementPtr:
    Suits = all_of(drop_begin(I.operands()), [&](Value *Index) {
      return L.isLoopInvariant(Index) || Index->getType()->isIntegerTy(64);
    });
    break;
  default:
    Suits = isa<TruncInst, AddrSpaceCastInst>(I) ||
            I.getOpcode() == Instruction::Sub ||
            match(&I, m_AddLike(m_Value(), m_Value()));
  }
  return Suits && all_of(I.operands(), [&](Value *V) { return isLinear(V); });
}

bool Strides::isLinear(Value *V) {
  if (L.isLoopInvariant(V))
    return !V->getType()->isVectorTy();
  if (auto Found = Linear.find(V); Found != Linear.end())
    return Found->second;
  bool Result = decideLinear(*cast<Instruction>(V));
  return Linear[V] = Result;
}

void Strides::begin(Value *Count) {
  Repeats = B.CreateZExt(B.CreateFreeze(Count), B.getInt64Ty());
  Tests.insert(B.CreateICmpULE(Repeats, B.getInt64(INT32_MAX)));
}

/// How far a value moves in all. Neither factor is large enough to overflow.
Value *Strides::travel(Value *Step) {
  if (Step->getType()->getIntegerBitWidth() > 32)
    Tests.insert(
        B.CreateICmpEQ(Step, B.CreateSExt(B.CreateTrunc(Step, B.getInt32Ty()),
                                          Step->getType())));
  return B.CreateMul(B.CreateSExt(Step, B.getInt64Ty()), Repeats);
}

/// The wide value is linear only if the narrow one does not wrap around.
Strides::Line Strides::extend(Line Narrow, bool IsSigned, Type *To) {
  Type *Word = B.getInt64Ty();
  Value *Last = B.CreateAdd(B.CreateIntCast(Narrow.First, Word, IsSigned),
                            travel(Narrow.Step));
  Tests.insert(B.CreateICmpEQ(
      Last, B.CreateIntCast(B.CreateTrunc(Last, Narrow.First->getType()), Word,
                            IsSigned)));
  return {B.CreateIntCast(Narrow.First, To, IsSigned),
          B.CreateSExt(Narrow.Step, To)};
}

/// What has been added to \p Phi by the time it is \p V.
Value *Strides::advance(Value *V, PHINode &Phi) {
  Value *Sum = Constant::getNullValue(
      Phi.getType()->isPointerTy() ? B.getInt64Ty() : Phi.getType());
  for (; V != &Phi; V = incremented(V, L)) {
    auto *I = cast<Instruction>(V);
    if (isa<GetElementPtrInst>(I))
      Sum = B.CreateAdd(Sum, emitGEPOffset(&B, I->getDataLayout(), I, true));
    else if (I->getOpcode() == Instruction::Sub)
      Sum = B.CreateSub(Sum, I->getOperand(1));
    else
      Sum = B.CreateAdd(Sum,
                        I->getOperand(I->getOperand(0) == incremented(V, L)));
  }
  return Sum;
}

Strides::Line Strides::compute(Instruction &I) {
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return {Phi->getIncomingValueForBlock(L.getLoopPreheader()),
            advance(Phi->getIncomingValueForBlock(L.getLoopLatch()), *Phi)};
  Line A = lineOf(I.getOperand(0));
  Type *T = I.getType();
  if (isa<AddrSpaceCastInst>(I))
    return {B.CreateAddrSpaceCast(A.First, T), A.Step};
  if (isa<TruncInst>(I))
    return {B.CreateTrunc(A.First, T), B.CreateTrunc(A.Step, T)};
  if (isa<SExtInst, ZExtInst>(I))
    return extend(A, isa<SExtInst>(I), T);
  if (auto *Offset = dyn_cast<GetElementPtrInst>(&I)) {
    SmallVector<Value *> Indices;
    for (auto Index = gep_type_begin(I); Index != gep_type_end(I); ++Index) {
      Line Part = lineOf(Index.getOperand());
      Indices.push_back(Part.First);
      if (!L.isLoopInvariant(Index.getOperand()))
        A.Step = B.CreateAdd(
            A.Step,
            B.CreateMul(Part.Step, B.getInt64(Index.getSequentialElementStride(
                                       I.getDataLayout()))));
    }
    return {B.CreateGEP(Offset->getSourceElementType(), A.First, Indices),
            A.Step};
  }

  Line C = lineOf(I.getOperand(1));
  switch (I.getOpcode()) {
  case Instruction::Sub:
    return {B.CreateSub(A.First, C.First), B.CreateSub(A.Step, C.Step)};
  case Instruction::Shl:
    return {B.CreateShl(A.First, C.First), B.CreateShl(A.Step, C.First)};
  case Instruction::Mul:
    if (L.isLoopInvariant(I.getOperand(0)))
      std::swap(A, C);
    return {B.CreateMul(A.First, C.First), B.CreateMul(A.Step, C.First)};
  default:
    return {B.CreateAdd(A.First, C.First), B.CreateAdd(A.Step, C.Step)};
  }
}

Strides::Line Strides::lineOf(Value *V) {
  if (L.isLoopInvariant(V))
    return {V,
            Constant::getNullValue(V->getType()->isPointerTy() ? B.getInt64Ty()
                                                               : V->getType())};
  if (auto Found = Lines.find(V); Found != Lines.end())
    return Found->second;
  Line Result = compute(*cast<Instruction>(V));
  return Lines[V] = Result;
}

void Strides::requireWithin(const Range &R) {
  auto [Pointer, Step] = lineOf(R.Leader->Pointer);
  Value *First = B.CreateAdd(emitOffset(B, Pointer, R.Leader->Object),
                             B.getInt64(R.Begin));
  Value *Limit = R.emitLimit(B);
  Tests.insert(B.CreateICmpULT(First, Limit));
  Tests.insert(B.CreateICmpULT(B.CreateAdd(First, travel(Step)), Limit));
}

void Strides::requireAligned(Value *Pointer, Align Alignment) {
  auto [First, Step] = lineOf(Pointer);
  Tests.insert(B.CreateIsNull(
      B.CreateAnd(B.CreateOr(B.CreatePtrToInt(First, B.getInt64Ty()), Step),
                  Alignment.value() - 1)));
}

// An operand may be poison if the access is never reached.
Value *Strides::verdict() {
  return B.CreateFreeze(B.CreateAnd(Tests.getArrayRef()));
}

} // namespace cucheck

// How values follow from their operands.

#include "device/checks/bounds/proof/RangeBuilder.h"

#include "device/model/Roots.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using cucheck::abi::proof::Shape;

namespace cucheck {

static constexpr unsigned MaxWork = 400000;
static constexpr unsigned MaxNesting = 150;

bool RangeBuilder::isExhausted() const { return Work > MaxWork; }

RangeBuilder::Node RangeBuilder::make(Op What, unsigned Width, uint32_t A,
                                      uint32_t B, uint32_t C) {
  auto IsZero = [&](Node N) {
    return Nodes[N].What == Op::Constant && !Nodes[N].A && !Nodes[N].B;
  };
  if (What == Op::Add && (IsZero(A) || IsZero(B)))
    return IsZero(A) ? B : A;
  auto [Entry, IsNew] =
      Shared.try_emplace({What, Width, A, B, C}, Nodes.size());
  if (IsNew)
    Nodes.push_back({What, static_cast<uint16_t>(Width), A, B, C});
  return Entry->second;
}

RangeBuilder::Node RangeBuilder::constant(int64_t Value, unsigned Width) {
  return make(Op::Constant, Width, Lo_32(Value), Hi_32(Value));
}

RangeBuilder::Node RangeBuilder::resize(Node A, unsigned Width) {
  return Nodes[A].Width == Width ? A : make(Op::Resize, Width, A);
}

RangeBuilder::Node RangeBuilder::rangeIn(Value *V, BasicBlock *Block,
                                         Value *Condition) {
  Context Where = Known.in(Block);
  if (Condition)
    Where = Known.with(Where, Condition, true);
  Node Range = rangeOf(V, Where);
  return Where ? combine(Op::Given, Range, reachability(Where)) : Range;
}

RangeBuilder::Node RangeBuilder::rangeOf(Value *V, Context Where) {
  if (auto *Fixed = dyn_cast<ConstantInt>(V))
    return constant(Fixed->getSExtValue(), widthOf(V));
  for (const Layer &Each : reverse(Layers))
    if (auto Found = Each.Ranges.find({V, Where}); Found != Each.Ranges.end())
      return Found->second;
  SaveAndRestore Deeper(Nesting, Nesting + 1);
  if (Nesting > MaxNesting || ++Work > MaxWork)
    return make(Op::Any, widthOf(V));

  Node Range = compute(V, Where);
  for (Context Test = Where; Test && ++Work <= MaxWork;
       Test = Known[Test].Outer) {
    if (std::optional<Node> Limit = impliedByBits(V, Test))
      Range = combine(Op::Both, Range, *Limit);
    for (unsigned Side : {0, 1})
      if (std::optional<Node> Limit = implied(
              V, Known[Test].Sides[Side],
              [&] { return satisfying(Test, Side); }, Known[Test].Outer, 0))
        Range = combine(Op::Both, Range, *Limit);
  }
  return Layers.back().Ranges[{V, Where}] = Range;
}

/// The optimiser moves a computation up into both arms of a branch if one has
/// it already. This returns one of the copies that \p Phi joins, or null.
static Instruction *copyJoinedBy(PHINode &Phi) {
  auto *First = dyn_cast<Instruction>(Phi.getIncomingValue(0));
  auto IsCopy = [&](Value *V) {
    return isa<CastInst, BinaryOperator>(V) &&
           cast<Instruction>(V)->isIdenticalTo(First);
  };
  return First && all_of(Phi.incoming_values(), IsCopy) ? First : nullptr;
}

RangeBuilder::Node RangeBuilder::compute(Value *V, Context Where) {
  unsigned Width = widthOf(V);
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    if (!Where)
      return ofPhi(*Phi);
    Node Joined = rangeOf(V, 0);
    Instruction *Copy = copyJoinedBy(*Phi);
    return Copy ? combine(Op::Both, Joined, compute(Copy, Where)) : Joined;
  }
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Value *Condition = Select->getCondition();
    Node Yes =
        rangeOf(Select->getTrueValue(), Known.with(Where, Condition, true));
    Node No =
        rangeOf(Select->getFalseValue(), Known.with(Where, Condition, false));
    return combine(Op::Either, Yes, No);
  }
  if (V->getType()->isPointerTy()) {
    if (auto *Offset = dyn_cast<GEPOperator>(V)) {
      Node Base = rangeOf(Offset->getPointerOperand(), Where);
      return combine(Op::Add, Base, stepOf(*Offset, Where));
    }
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(V))
      return rangeOf(Cast->getPointerOperand(), Where);
    return stripDerivation(V) == V ? constant(0, Width) : make(Op::Any, Width);
  }
  if (std::optional<ParameterWord> Word = asParameterBytes(V))
    return make(Op::Parameter, Width, Word->Parameter->getArgNo(),
                Word->Offset);
  auto *I = dyn_cast<Instruction>(V);
  return I ? ofInstruction(*I, Where) : make(Op::Any, Width);
}

RangeBuilder::Node RangeBuilder::stepOf(GEPOperator &Offset, Context Where) {
  const DataLayout &Layout = Known.layout();
  unsigned Width = Layout.getIndexTypeSizeInBits(Offset.getType());
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Fixed(Width, 0);
  if (!Offset.collectOffset(Layout, Width, Terms, Fixed) ||
      !all_of(Terms,
              [](auto &Term) { return isTracked(Term.first->getType()); }))
    return make(Op::Any, 64);
  Node Sum = constant(Fixed.getSExtValue(), 64);
  for (auto &[Index, Scale] : Terms)
    Sum = combine(Op::Add, Sum,
                  combine(Op::Mul, resize(rangeOf(Index, Where), 64),
                          constant(Scale.getSExtValue(), 64)));
  return Sum;
}

RangeBuilder::Node RangeBuilder::ofInstruction(Instruction &I, Context Where) {
  unsigned Width = widthOf(&I);
  auto Operand = [&](unsigned N) { return rangeOf(I.getOperand(N), Where); };
  auto Binary = [&](Op What) {
    Node Left = Operand(0);
    return combine(What, Left, Operand(1));
  };
  if (match(&I, m_Not(m_Value())) && isa<Constant>(I.getOperand(1)))
    return combine(Op::Sub, constant(-1, Width), Operand(0));
  if (match(&I, m_AddLike(m_Value(), m_Value())))
    return Binary(Op::Add);
  if (Value *To = nullptr, *From = nullptr;
      match(&I, m_Sub(m_PtrToInt(m_Value(To)), m_PtrToInt(m_Value(From)))) &&
      To->getType() == From->getType() && areComparable(To, From)) {
    Node End = rangeOf(To, Where);
    return resize(combine(Op::Sub, End, rangeOf(From, Where)), Width);
  }
  if (I.getOpcode() == Instruction::Sub)
    return ofDifference(I, Where);
  static const DenseMap<unsigned, Op> Binaries = {
      {Instruction::Mul, Op::Mul},   {Instruction::Shl, Op::Shl},
      {Instruction::LShr, Op::LShr}, {Instruction::AShr, Op::AShr},
      {Instruction::UDiv, Op::UDiv}, {Instruction::SDiv, Op::SDiv},
      {Instruction::URem, Op::URem}, {Instruction::SRem, Op::SRem},
      {Instruction::And, Op::And},   {Instruction::Or, Op::Or},
      {Instruction::Xor, Op::Or}};
  if (auto Found = Binaries.find(I.getOpcode()); Found != Binaries.end())
    return Binary(Found->second);
  if (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(I) &&
      isTracked(I.getOperand(0)->getType()))
    return isa<ZExtInst>(I) ? make(Op::ZExt, Width, Operand(0))
                            : resize(Operand(0), Width);
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call)
    return make(Op::Any, Width);

  Node Range = ofIntrinsic(*Call, Where);
  std::optional<ConstantRange> Stated = Call->getRange();
  if (!Stated || Stated->isEmptySet() || Nodes[Range].What == Op::Shape)
    return Range;
  Range = combine(Op::SGreaterOrEqual, Range,
                  constant(Stated->getSignedMin().getSExtValue(), Width));
  return combine(Op::SLessOrEqual, Range,
                 constant(Stated->getSignedMax().getSExtValue(), Width));
}

RangeBuilder::Node RangeBuilder::ofIntrinsic(IntrinsicInst &Call,
                                             Context Where) {
  unsigned Width = widthOf(&Call);
  auto Binary = [&](Op What) {
    Node Left = rangeOf(Call.getArgOperand(0), Where);
    return combine(What, Left, rangeOf(Call.getArgOperand(1), Where));
  };
  auto Extent = [&](Shape Which) {
    return make(Op::Shape, Width, static_cast<uint32_t>(Which));
  };
  auto Index = [&](Shape Which) {
    return combine(Op::ULess, make(Op::Any, Width), Extent(Which));
  };
  switch (Call.getIntrinsicID()) {
#define CUCHECK_AXIS(Lower, Upper)                                             \
  case Intrinsic::nvvm_read_ptx_sreg_tid_##Lower:                              \
    return Index(Shape::Block##Upper);                                         \
  case Intrinsic::nvvm_read_ptx_sreg_ntid_##Lower:                             \
    return Extent(Shape::Block##Upper);                                        \
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_##Lower:                            \
    return Index(Shape::Grid##Upper);                                          \
  case Intrinsic::nvvm_read_ptx_sreg_nctaid_##Lower:                           \
    return Extent(Shape::Grid##Upper);
    CUCHECK_AXIS(x, X)
    CUCHECK_AXIS(y, Y)
    CUCHECK_AXIS(z, Z)
#undef CUCHECK_AXIS
  case Intrinsic::smin:
    return Binary(Op::SMin);
  case Intrinsic::smax:
    return Binary(Op::SMax);
  case Intrinsic::umin:
    return Binary(Op::UMin);
  case Intrinsic::umax:
    return Binary(Op::UMax);
  default:
    return make(Op::Any, Width);
  }
}

} // namespace cucheck

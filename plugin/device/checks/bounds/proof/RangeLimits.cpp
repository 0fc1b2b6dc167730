// What conditions and loops add to RangeBuilder's knowledge of a value.

#include "device/checks/bounds/proof/RangeBuilder.h"

#include "device/model/Roots.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using cucheck::abi::proof::Op;

namespace cucheck {

static constexpr unsigned MaxInversions = 3;
static constexpr unsigned MaxLayers = 4;

static Op opFor(CmpInst::Predicate Holds) {
  static const DenseMap<unsigned, Op> Ops = {
      {CmpInst::ICMP_EQ, Op::Both},
      {CmpInst::ICMP_NE, Op::Unequal},
      {CmpInst::ICMP_SLT, Op::SLess},
      {CmpInst::ICMP_SLE, Op::SLessOrEqual},
      {CmpInst::ICMP_SGT, Op::SGreater},
      {CmpInst::ICMP_SGE, Op::SGreaterOrEqual},
      {CmpInst::ICMP_ULT, Op::ULess},
      {CmpInst::ICMP_ULE, Op::ULessOrEqual},
      {CmpInst::ICMP_UGT, Op::UGreater},
      {CmpInst::ICMP_UGE, Op::UGreaterOrEqual}};
  return Ops.at(Holds);
}

bool RangeBuilder::areComparable(Value *One, Value *Other) {
  if (!One->getType()->isPointerTy())
    return true;
  auto Roots = findRoots(One);
  return Roots.size() == 1 && Roots == findRoots(Other);
}

/// The values of one side of \p Test with which it can hold.
RangeBuilder::Node RangeBuilder::satisfying(Context Test, unsigned Side) {
  auto [Outer, Holds, Sides] = Known[Test];
  Node Own = rangeOf(Sides[Side], Outer);
  if (!areComparable(Sides[0], Sides[1]))
    return Own;
  if (Sides[0]->getType()->isPointerTy() && CmpInst::isUnsigned(Holds))
    Holds = ICmpInst::getSignedPredicate(Holds);
  return combine(opFor(Side ? CmpInst::getSwappedPredicate(Holds) : Holds), Own,
                 rangeOf(Sides[1 - Side], Outer));
}

/// The constant by which \p I multiplies its first operand, or 0.
static int64_t factorOf(Instruction &I) {
  const APInt *By = nullptr;
  if (match(&I, m_Shl(m_Value(), m_APInt(By))))
    return APInt(By->getBitWidth(), 1).shl(*By).getSExtValue();
  return match(&I, m_Mul(m_Value(), m_APInt(By))) ? By->getSExtValue() : 0;
}

/// What follows for \p V, if it is a part of \p Whole and that is in \p Range.
std::optional<RangeBuilder::Node>
RangeBuilder::implied(Value *V, Value *Whole, function_ref<Node()> Range,
                      Context Where, unsigned Depth) {
  if (V == Whole)
    return Range();
  auto *I = dyn_cast<Instruction>(Whole);
  if (!I || Depth == MaxInversions)
    return std::nullopt;
  if (isa<ZExtInst, SExtInst, FreezeInst>(I) && I->getType()->isIntegerTy()) {
    Value *Inner = I->getOperand(0);
    return implied(
        V, Inner, [&] { return resize(Range(), widthOf(Inner)); }, Where,
        Depth + 1);
  }

  unsigned Width = widthOf(I);
  if (int64_t Factor = factorOf(*I); Factor > 0) {
    // The product says nothing of values for which it overflows.
    auto Quotient = [&] {
      Node Exact = combine(Op::SGreaterOrEqual, Range(), constant(0, Width));
      Node Large = combine(Op::UGreater, rangeOf(I->getOperand(0), Where),
                           constant(maxIntN(Width) / Factor, Width));
      return combine(Op::Either, Large,
                     combine(Op::UDiv, Exact, constant(Factor, Width)));
    };
    return implied(V, I->getOperand(0), Quotient, Where, Depth + 1);
  }

  bool Adds = match(I, m_AddLike(m_Value(), m_Value()));
  bool Subtracts = I->getOpcode() == Instruction::Sub;
  Op Bound = Op::ULessOrEqual;
  if (auto *Pick = dyn_cast<MinMaxIntrinsic>(I))
    Bound = opFor(CmpInst::getInversePredicate(Pick->getPredicate()));
  else if (!Adds && !Subtracts && I->getOpcode() != Instruction::Or)
    return std::nullopt;
  for (unsigned Side : {0, 1}) {
    auto Part = [&] {
      Node Result = Range();
      if (!Adds && !Subtracts)
        return combine(Bound, rangeOf(I->getOperand(Side), Where), Result);
      Node Other = rangeOf(I->getOperand(1 - Side), Where);
      return Adds   ? combine(Op::Sub, Result, Other)
             : Side ? combine(Op::Sub, Other, Result)
                    : combine(Op::Add, Result, Other);
    };
    if (auto Found = implied(V, I->getOperand(Side), Part, Where, Depth + 1))
      return Found;
  }
  return std::nullopt;
}

/// What follows for \p V, if \p Test says what some of its bits are.
std::optional<RangeBuilder::Node> RangeBuilder::impliedByBits(Value *V,
                                                              Context Test) {
  auto [Outer, Holds, Sides] = Known[Test];
  const APInt *Mask = nullptr;
  if (Holds != CmpInst::ICMP_EQ ||
      !match(Sides[0], m_And(m_Specific(V), m_APInt(Mask))))
    return std::nullopt;
  Node Given = rangeOf(Sides[1], Outer);
  return combine(Op::Add, Given,
                 combine(Op::And, rangeOf(V, Outer),
                         constant(~Mask->getSExtValue(), widthOf(V))));
}

/// Under `if (a >= b)`, a - b lies between 0 and a, unless b is negative.
RangeBuilder::Node RangeBuilder::ofDifference(Instruction &Sub, Context Where) {
  Value *Left = Sub.getOperand(0), *Right = Sub.getOperand(1);
  Node A = rangeOf(Left, Where);
  Node B = rangeOf(Right, Where);
  Node Plain = combine(Op::Sub, A, B);
  // a - (a & mask) is a & ~mask. With a mask that a loop changes, that limit is
  // too loose to hold at a launch.
  auto IsInLoop = [&](Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    return I && Loops.getLoopFor(I->getParent());
  };
  if (Value *Mask = nullptr;
      match(Right, m_c_And(m_Specific(Left), m_Value(Mask))) &&
      !IsInLoop(Mask)) {
    Node Others =
        combine(Op::Sub, constant(-1, widthOf(&Sub)), rangeOf(Mask, Where));
    return combine(Op::Both, Plain, combine(Op::And, A, Others));
  }
  for (Context Test = Where; Test; Test = Known[Test].Outer, ++Work) {
    auto [Outer, Holds, Sides] = Known[Test];
    if (Sides[0] == Right && Sides[1] == Left)
      Holds = CmpInst::getSwappedPredicate(Holds);
    else if (Sides[0] != Left || Sides[1] != Right)
      continue;
    if (!ICmpInst::isGE(Holds) && !ICmpInst::isGT(Holds))
      continue;
    if (CmpInst::isUnsigned(Holds))
      return combine(Op::ULessOrEqual, Plain, A);
    Node Zero = constant(0, widthOf(&Sub));
    Node Usual =
        combine(Op::ULessOrEqual, Plain, combine(Op::SGreaterOrEqual, A, Zero));
    return combine(Op::Either, Usual,
                   combine(Op::Sub, A, combine(Op::SLess, B, Zero)));
  }
  return Plain;
}

/// A node that has no value if the conditions of \p Where cannot hold.
RangeBuilder::Node RangeBuilder::reachability(Context Where) {
  SmallVector<Context> Missing;
  for (Context Test = Where; Test && !Reachable.contains(Test);
       Test = Known[Test].Outer)
    Missing.push_back(Test);
  for (Context Test : reverse(Missing)) {
    auto [Outer, Holds, Sides] = Known[Test];
    std::optional<ParameterWord> Word = asParameterBytes(Sides[0]);
    Node Own = Word && isa<ConstantPointerNull>(Sides[1])
                   ? combine(opFor(Holds),
                             make(Op::Parameter, 64,
                                  Word->Parameter->getArgNo(), Word->Offset),
                             constant(0, 64))
                   : satisfying(Test, 0);
    Node All = Outer ? combine(Op::Given, Own, Reachable.at(Outer)) : Own;
    Reachable[Test] = All;
  }
  return Reachable.at(Where);
}

/// What \p Phi receives from \p Inside the loop \p From, or from outside it.
RangeBuilder::Node RangeBuilder::incoming(PHINode &Phi, const Loop *From,
                                          bool Inside) {
  std::optional<Node> All;
  for (auto [V, Block] : zip(Phi.incoming_values(), Phi.blocks()))
    if ((From && From->contains(Block)) == Inside) {
      Node One = rangeOf(V, Known.onEdge(Block, Phi.getParent()));
      All = All ? combine(Op::Either, *All, One) : One;
    }
  return *All;
}

RangeBuilder::Counter RangeBuilder::computeCounter(PHINode &Phi,
                                                   const Loop &L) {
  Node Start = incoming(Phi, &L, false);
  Node Allowed = incoming(Phi, &L, true);
  unsigned Width = Nodes[Start].Width;
  Counter Found{Start, 0, combine(Op::Either, Start, Allowed), false};
  BasicBlock *Latch = L.getLoopLatch();
  if (!Latch)
    return Found;
  Value *Next = Phi.getIncomingValueForBlock(Latch);
  Context Back = Known.onEdge(Latch, Phi.getParent());

  Value *By = nullptr;
  const APInt *Fixed = nullptr;
  auto *Offset = dyn_cast<GEPOperator>(Next);
  if (match(Next, m_c_Add(m_Specific(&Phi), m_Value(By)))) {
    Found.Step = rangeOf(By, Back);
  } else if (match(Next, m_Sub(m_Specific(&Phi), m_Value(By)))) {
    Found.Step = combine(Op::Sub, constant(0, Width), rangeOf(By, Back));
  } else if (Offset && Offset->getPointerOperand() == &Phi) {
    Found.Step = stepOf(*Offset, Back);
  } else {
    if (match(Next, m_Shr(m_Specific(&Phi), m_Value())) ||
        (match(Next, m_IDiv(m_Specific(&Phi), m_APInt(Fixed))) &&
         Fixed->isStrictlyPositive()))
      Found.Own = combine(Op::Both, Found.Own, make(Op::Halving, Width, Start));
    else if (match(Next, m_Shl(m_Specific(&Phi), m_One())))
      Found.Own = combine(Op::Doubling, Start, Allowed);
    return Found;
  }

  Found.Counts = true;
  Found.Own = make(Op::Counter, Width, Start, Found.Step, Allowed);
  for (Context Test = Back; Test; Test = Known[Test].Outer) {
    auto [Outer, Holds, Sides] = Known[Test];
    for (unsigned Side : {0, 1}) {
      Value *End = Sides[1 - Side];
      if (Holds != CmpInst::ICMP_NE || !L.isLoopInvariant(End) ||
          !is_contained<Value *>({Next, &Phi}, Sides[Side]) ||
          !areComparable(Next, End))
        continue;
      Node Last = rangeOf(End, Outer);
      if (Sides[Side] == &Phi)
        Last = combine(Op::Add, Last, Found.Step);
      Found.Own =
          combine(Op::Both, Found.Own,
                  make(Op::CounterUntil, Width, Start, Found.Step, Last));
    }
  }
  return Found;
}

RangeBuilder::Counter RangeBuilder::counterOf(PHINode &Phi, const Loop &L) {
  for (const Layer &Each : Layers)
    if (auto Found = Each.Counters.find(&Phi); Found != Each.Counters.end())
      return Found->second;
  Layers.emplace_back().Assumed = Phi.getParent();
  Counter Found = computeCounter(Phi, L);
  Layers.pop_back();
  return Layers.back().Counters[&Phi] = Found;
}

RangeBuilder::Node RangeBuilder::ofPhi(PHINode &Phi) {
  BasicBlock *Block = Phi.getParent();
  unsigned Width = widthOf(&Phi);
  const Loop *L = Loops.isLoopHeader(Block) ? Loops.getLoopFor(Block) : nullptr;
  if (!L)
    return incoming(Phi, nullptr, false);
  if (Layers.size() > MaxLayers ||
      any_of(Layers, [&](const Layer &Each) { return Each.Assumed == Block; }))
    return make(Op::Any, Width);

  // A counter that no condition names goes in step with one that is limited.
  Counter Own = counterOf(Phi, *L);
  Node Range = Own.Own;
  for (PHINode &Other : Block->phis()) {
    if (!Own.Counts || &Other == &Phi || !isTracked(Other.getType()))
      continue;
    Counter Leader = counterOf(Other, *L);
    if (!Leader.Counts)
      continue;
    Node Trips = make(Op::Trips, 64, Leader.Start, Leader.Step, Leader.Own);
    Node Later = combine(Op::Add, Own.Start,
                         combine(Op::Mul, Own.Step, resize(Trips, Width)));
    Range = combine(Op::Both, Range, combine(Op::Either, Own.Start, Later));
  }
  return Range;
}

} // namespace cucheck

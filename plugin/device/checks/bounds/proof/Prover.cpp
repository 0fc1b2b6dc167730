#include "device/checks/bounds/proof/Prover.h"

#include "device/checks/bounds/proof/RangeBuilder.h"
#include "device/model/Accesses.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/Roots.h"
#include "device/model/ShadowPlaceholders.h"
#include "device/model/SharedAddresses.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

#include <set>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace cucheck::abi::proof;

namespace cucheck {

static constexpr StringLiteral AtLaunchKind = "cucheck.proved-at-launch";
static constexpr StringLiteral AlwaysKind = "cucheck.safe";
/// Keeps the runtime's work at a launch small.
static constexpr size_t MaxNodes = 3000;
static constexpr int64_t UsualArgument = 64, TinyArgument = 2;
/// More bytes than a sample launch reaches, unless through a loaded index.
static constexpr uint64_t Plenty = 1 << 28;

Proved verdictOn(const Instruction &I) {
  return I.hasMetadata(AlwaysKind)     ? Proved::Always
         : I.hasMetadata(AtLaunchKind) ? Proved::AtLaunch
                                       : Proved::No;
}

/// The range of an input over all possible launches.
static Range anyLaunch(const Node &Input) {
  if (Input.What == Op::Parameter)
    return Range::any(Input.Width);
  return {1,
          Input.A >= static_cast<uint32_t>(Shape::BlockX) ? 1024 : INT32_MAX};
}

/// Small sample launches. An obligation that fails even for these, as those
/// that depend on loaded data do, is left out: it would make every proof fail.
template <int64_t Argument> static Range sampleLaunch(const Node &Input) {
  if (Input.What == Op::Shape)
    return Range::of(Input.A == static_cast<uint32_t>(Shape::BlockX) ? 4 : 2);
  return Range::of(Input.Width == 1 ? -1 : Input.Width <= 8 ? 1 : Argument);
}

/// The same as evaluate, but it expects the worst where a sample would mislead:
/// all code is reached, and the limit of a narrow type says nothing of the
/// array that it indexes.
static Range evaluateInSample(const Node &N, const Node *Nodes,
                              const Range *Earlier) {
  if (N.What == Op::Given)
    return Earlier[N.A];
  // An argument that counts the bits of a mask is never as large as usual.
  if (N.What == Op::Shl && Earlier[N.A].isPoint() && Earlier[N.A].Min == -1 &&
      Earlier[N.B].isPoint() && Earlier[N.B].Min == UsualArgument)
    return Range::of(-UsualArgument);
  if ((N.What == Op::ZExt || N.What == Op::Resize) &&
      Nodes[N.A].Width < std::min<unsigned>(N.Width, 32) &&
      !Earlier[N.A].isPoint() &&
      Earlier[N.A].Max == Range::any(Nodes[N.A].Width).Max)
    return Range::any(N.Width);
  return evaluate(N, Nodes, Earlier);
}

/// Also ignores each condition that a value cannot meet in the sample.
static Range evaluateAsIfReached(const Node &N, const Node *Nodes,
                                 const Range *Earlier) {
  Range Limited = evaluateInSample(N, Nodes, Earlier);
  return N.What == Op::Both && Limited.isEmpty() ? Earlier[N.A] : Limited;
}

static bool isCarried(const Value *Pointer) {
  while (const auto *Step = dyn_cast<GEPOperator>(Pointer))
    Pointer = Step->getPointerOperand();
  return isa<PHINode>(Pointer);
}

/// Whether one of the values that \p V is computed from \p Suits.
static bool dependsOn(Value *V, function_ref<bool(Value *)> Suits) {
  SmallSetVector<Value *, 16> Sources;
  Sources.insert(V);
  for (size_t Next = 0; Next < Sources.size(); ++Next) {
    if (Suits(Sources[Next]))
      return true;
    if (auto *I = dyn_cast<Instruction>(Sources[Next]))
      Sources.insert_range(I->operand_values());
  }
  return false;
}

static bool isLoaded(Value *V) {
  return isa<LoadInst>(V) && !asParameterBytes(V);
}

static bool hasLoadedAddress(Instruction &I) {
  if (std::optional<BoundsPlaceholder> Check = asBoundsPlaceholder(I))
    return dependsOn(Check->Offset, isLoaded);
  return any_of(effectsOf(I).Accesses,
                [](auto &A) { return dependsOn(A.Address, isLoaded); });
}

/// Whether a branch before \p I compares an index of the thread with an
/// argument, as at the edge of a matrix.
static bool isAtEdge(Instruction &I, const DominatorTree &Dominators) {
  auto IsIndex = [](Value *V) {
    return isa<IntrinsicInst>(V) && cast<CallInst>(V)->arg_empty();
  };
  auto ComparesBoth = [&](Value *V) {
    return isa<ICmpInst>(V) && dependsOn(V, IsIndex) &&
           dependsOn(V, IsaPred<Argument>);
  };
  for (auto *Node = Dominators.getNode(I.getParent()); Node->getIDom();
       Node = Node->getIDom()) {
    BasicBlock *Above = Node->getBlock()->getSinglePredecessor();
    auto *Branch =
        Above ? dyn_cast<BranchInst>(Above->getTerminator()) : nullptr;
    if (Branch && Branch->isConditional() &&
        dependsOn(Branch->getCondition(), ComparesBoth))
      return true;
  }
  return false;
}

/// Turns the integer addresses of the PTX instruction \p I into pointers whose
/// offsets can be bounded. False if it has an access that is better tested: one
/// whose predicate or size hides the edge of a matrix would fail each proof.
static bool rebaseOperands(Instruction &I, MutableArrayRef<Access> Accesses) {
  IRBuilder<> B(&I);
  for (auto [A, Given] : zip(Accesses, effectsOf(I).Accesses)) {
    if (A.Map || A.IsMapped || !(isa<Constant>(A.Size) || Given.Shape))
      return false;
    if (Given.Address->getType()->isPointerTy())
      continue;
    std::optional<SharedOffset> Place =
        isSharedPointer(*A.Pointer)
            ? emitSharedOffset(B, Given.Address, Given.Described.has_value())
            : std::nullopt;
    if (!Place)
      return false;
    A.Pointer =
        B.CreatePtrAdd(Place->Variable,
                       B.CreateAdd(B.CreateSExt(Place->Offset, B.getInt64Ty()),
                                   B.getInt64(Given.Offset)));
  }
  return true;
}

namespace {

class Prover {
public:
  Prover(Function &F, FunctionAnalysisManager &Analyses, bool IsGenerated)
      : Dominators(Analyses.getResult<DominatorTreeAnalysis>(F)),
        Builder(Dominators, Analyses.getResult<LoopAnalysis>(F)),
        IsGenerated(IsGenerated) {}

  void consider(Instruction &I) {
    SmallVector<Obligation, 2> Needed;
    if (Builder.isExhausted() || !findObligations(I, Needed) || Needed.empty())
      return;
    catchUp(Always, anyLaunch, evaluate);
    catchUp(Usual, sampleLaunch<UsualArgument>, evaluateInSample);
    catchUp(Tiny, sampleLaunch<TinyArgument>, evaluateInSample);
    catchUp(Reached, sampleLaunch<UsualArgument>, evaluateAsIfReached);
    erase_if(Needed, [&](const Obligation &C) {
      return C.Slot == Obligation::Variable &&
             holds(C, Always.data(), C.Length);
    });
    if (!all_of(Needed, [&](const Obligation &C) { return isPromising(C); }) ||
        (!Needed.empty() &&
         (Result.Nodes.size() > MaxNodes || isBetterTested(I, Needed))))
      return;
    for (const Obligation &C : Needed)
      require(C);
    I.setMetadata(Needed.empty() ? AlwaysKind : AtLaunchKind,
                  MDNode::get(I.getContext(), {}));
  }

  /// An int cannot overflow if its exact result, plus 2^31, is an offset into
  /// 2^32 bytes.
  void considerArithmetic(const ShadowPlaceholder &N) {
    // What the sample launch makes larger, or does not reach, may come from
    // loaded data.
    constexpr int64_t Bias = int64_t{1} << 31, MaxInSample = 1 << 26;
    if (!N.Operand->getType()->isIntegerTy(32) ||
        N.Detail == Instruction::SDiv || Builder.isExhausted() ||
        Result.Nodes.size() > MaxNodes)
      return;
    IRBuilder<> B(N.Call);
    auto RangeOf = [&](Value *V) {
      return Builder.rangeIn(V, N.Call->getParent());
    };
    Value *Second = N.extraWord(B);
    if (Value *Narrow = nullptr;
        match(Second, m_Trunc(m_ZExtOrSExt(m_Value(Narrow)))) &&
        Narrow->getType() == Second->getType())
      Second = Narrow;
    uint32_t First = RangeOf(N.Operand);
    uint32_t Exact =
        Builder.exactResult(N.Detail == Instruction::Add   ? Op::Add
                            : N.Detail == Instruction::Sub ? Op::Sub
                                                           : Op::Mul,
                            First, RangeOf(Second), Bias);
    Obligation Fits{Exact, RangeOf(B.getInt64(1)), Obligation::Variable,
                    UINT32_MAX, 1};
    catchUp(Usual, sampleLaunch<UsualArgument>, evaluateInSample);
    if (Range Tried = Usual[Exact]; Tried.isEmpty() ||
                                    Tried.Min < Bias - MaxInSample ||
                                    Tried.Max > Bias + MaxInSample)
      return;
    require(Fits);
    N.addFlags(ShadowPlaceholder::IsProvedAtLaunch);
  }

  Proof Result;

private:
  void require(Obligation C) {
    C.Offset = keep(C.Offset);
    C.Size = keep(C.Size);
    if (Seen.insert({C.Offset, C.Size, C.Slot, C.Length, C.Alignment}).second)
      Result.Obligations.push_back(C);
  }

  /// False if \p I touches something for which no obligation can be stated.
  bool findObligations(Instruction &I, SmallVectorImpl<Obligation> &Found) {
    auto RangeOf = [&](Value *V) { return Builder.rangeIn(V, I.getParent()); };
    if (std::optional<BoundsPlaceholder> Check = asBoundsPlaceholder(I)) {
      auto *Length = dyn_cast<ConstantInt>(Check->Length);
      if (!Length || !Length->getValue().isIntN(32))
        return false;
      Found.push_back({RangeOf(Check->Offset), RangeOf(Check->Size),
                       Obligation::Variable,
                       static_cast<uint32_t>(Length->getZExtValue()), 1});
      return true;
    }
    if (IsGenerated && isPtx(I))
      return all_of(effectsOf(I).Accesses, [&](const MemoryOperand &A) {
        return isSharedPointer(*A.Address) || addMasked(A, I, Found);
      });
    SmallVector<Access, 2> Accesses;
    addAccesses(I, Accesses);
    if (isPtx(I) && !rebaseOperands(I, Accesses))
      return false;
    for (const Access &A : Accesses) {
      if (IsGenerated && isSharedPointer(*A.Pointer))
        continue;
      auto Roots = findRoots(A.Pointer);
      Obligation C{0, 0, 0, 0, static_cast<uint32_t>(A.Promised.value())};
      if (Roots.size() != 1 || !describeObject(*Roots.front(), C))
        return false;
      C.Offset = RangeOf(A.Pointer);
      C.Size = RangeOf(A.Size);
      Found.push_back(C);
    }
    return true;
  }

  /// A mask is an access's predicate, or else makes its size 0.
  bool addMasked(const MemoryOperand &A, Instruction &I,
                 SmallVectorImpl<Obligation> &Found) {
    if (!A.Address->getType()->isPointerTy() || A.Offset || !A.Size)
      return false;
    Value *Mask = nullptr, *Size = A.Size;
    if (A.Guard && A.Guard->Bits == 1 && !A.Guard->IsNegated)
      Mask = A.Guard->Left;
    else if (Value *Test = nullptr, *Whole = nullptr;
             match(Size, m_Select(m_Value(Test), m_Value(Whole), m_Zero())))
      std::tie(Mask, Size) = std::pair(Test, Whole);
    // A mask that ends a loop's last steps says nothing that the proof can use
    // of a pointer which the loop carries along. The proof would always fail.
    if (Mask && !isa<Constant>(Mask) && isCarried(A.Address))
      return false;
    auto Roots = findRoots(A.Address);
    Obligation C{0, 0, 0, 0, static_cast<uint32_t>(A.Alignment.value())};
    if (Roots.size() != 1 || !describeObject(*Roots.front(), C))
      return false;
    C.Offset = Builder.rangeIn(A.Address, I.getParent(), Mask);
    C.Size = Builder.rangeIn(Size, I.getParent(), Mask);
    Found.push_back(C);
    return true;
  }

  bool describeObject(Value &Root, Obligation &C) {
    if (std::optional<Variable> Info = asVariable(Root)) {
      C.Slot = Info->Space == abi::Space::DynamicShared
                   ? Obligation::DynamicShared
                   : Obligation::Variable;
      C.Length = Info->Size;
      return Info->Size <= UINT32_MAX && Info->Alignment.value() >= C.Alignment;
    }
    std::optional<ParameterWord> Word = asParameterWord(&Root);
    if (!Word)
      return false;
    std::pair Where(Word->Parameter->getArgNo(), Word->Offset);
    C.Slot = find(Result.Pointers, Where) - Result.Pointers.begin();
    if (C.Slot == Result.Pointers.size())
      Result.Pointers.push_back(Where);
    return true;
  }

  void catchUp(std::vector<Range> &Ranges, Range (*Inputs)(const Node &),
               decltype(evaluate) Others) {
    for (const Node &N : Builder.nodes().drop_front(Ranges.size()))
      Ranges.push_back(isInput(N)
                           ? Inputs(N)
                           : Others(N, Builder.nodes().data(), Ranges.data()));
  }

  /// The usual arguments may be too large for an array of fixed size.
  bool isPromising(const Obligation &C) const {
    if (C.Slot != Obligation::Variable)
      return holds(C, Usual.data(), Plenty);
    return holds(C, Usual.data(), C.Length) ||
           (holds(C, Usual.data(), Plenty) && !Tiny[C.Offset].isEmpty() &&
            holds(C, Tiny.data(), C.Length));
  }

  /// One obligation that fails costs a launch its fast clone. So a loaded index
  /// is not trusted just because the sample does not reach it. That cost hurts
  /// a pipelined kernel most, so PTX is proved only where ranges are tight.
  bool isBetterTested(Instruction &I, ArrayRef<Obligation> Needed) const {
    constexpr uint64_t MostSharedBytes = 1 << 18;
    auto IsUntried = [&](const Obligation &C) {
      return Usual[C.Offset].isEmpty() && !holds(C, Reached.data(), Plenty);
    };
    if (any_of(Needed, IsUntried) && hasLoadedAddress(I))
      return true;
    if (IsGenerated || !isPtx(I))
      return false;
    return isAtEdge(I, Dominators) || hasLoadedAddress(I) ||
           any_of(Needed, [&](const Obligation &C) {
             return C.Slot == Obligation::DynamicShared &&
                    !holds(C, Usual.data(), MostSharedBytes);
           });
  }

  /// Copies a node, and those it needs, into the result.
  uint32_t keep(uint32_t Root) {
    std::set<uint32_t> Missing;
    for (SmallVector<uint32_t> Pending{Root}; !Pending.empty();) {
      uint32_t Next = Pending.pop_back_val();
      const Node &N = Builder.nodes()[Next];
      if (!Kept.contains(Next) && Missing.insert(Next).second)
        append_range(Pending,
                     ArrayRef({N.A, N.B, N.C}).take_front(numOperands(N.What)));
    }
    for (uint32_t Index : Missing) {
      Node N = Builder.nodes()[Index];
      for (uint32_t *Operand : SmallVector<uint32_t *>(
               ArrayRef({&N.A, &N.B, &N.C}).take_front(numOperands(N.What))))
        *Operand = Kept.at(*Operand);
      Kept[Index] = Result.Nodes.size();
      Result.Nodes.push_back(N);
    }
    return Kept.at(Root);
  }

  const DominatorTree &Dominators;
  RangeBuilder Builder;
  bool IsGenerated;
  /// Each node's range over all launches, and in the samples.
  std::vector<Range> Always, Usual, Tiny, Reached;
  DenseMap<uint32_t, uint32_t> Kept;
  std::set<std::array<uint32_t, 5>> Seen;
};

} // namespace

Proof prove(Function &Kernel, FunctionAnalysisManager &Analyses,
            const SourceFacts &Facts) {
  Prover P(Kernel, Analyses, Facts.IsGenerated);
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(Kernel);
  SetVector<Instruction *> Own(from_range,
                               make_pointer_range(instructions(Kernel)));
  for (Instruction *I : Own)
    if (Dominators.isReachableFromEntry(I->getParent()))
      P.consider(*I);
  for (const ShadowPlaceholder &N : shadowPlaceholdersOf(
           Kernel, ShadowEvent::Arithmetic, ShadowEvent::Arithmetic))
    if (Dominators.isReachableFromEntry(N.Call->getParent()))
      P.considerArithmetic(N);
  // The addresses of PTX were spelled out only to be looked at.
  for (Instruction &I : make_early_inc_range(instructions(Kernel)))
    if (!Own.contains(&I)) {
      I.replaceAllUsesWith(PoisonValue::get(I.getType()));
      I.eraseFromParent();
    }
  return std::move(P.Result);
}

} // namespace cucheck

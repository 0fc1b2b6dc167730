#include "device/checks/bounds/Provenance.h"

#include "cucheck/abi/Kernels.h"
#include "device/checks/bounds/early/Early.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/Variables.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace cucheck {

/// The last start or end of \p Local's scope that is before \p At in its block.
static Constant *lastEdgeBefore(AllocaInst &Local, Instruction &At) {
  LifetimeIntrinsic *Last = nullptr;
  for (User *U : Local.users())
    if (auto *Edge = dyn_cast<LifetimeIntrinsic>(U))
      if (Edge->getParent() == At.getParent() && Edge->comesBefore(&At) &&
          (!Last || Last->comesBefore(Edge)))
        Last = Edge;
  if (!Last)
    return At.getParent()->isEntryBlock()
               ? ConstantInt::getFalse(At.getContext())
               : nullptr;
  return ConstantInt::getBool(At.getContext(), Last->getIntrinsicID() ==
                                                   Intrinsic::lifetime_end);
}

Value *Lifetimes::hasEnded(AllocaInst &Local, Instruction &At) {
  if (isa<ReturnInst>(At))
    return ConstantInt::getTrue(At.getContext());
  if (Constant *Known = lastEdgeBefore(Local, At))
    return Known;
  auto [Entry, IsNew] = Flags.try_emplace(&Local);
  SSAUpdater &Flag = Entry->second;
  if (IsNew) {
    Flag.Initialize(Type::getInt1Ty(At.getContext()), "ended");
    for (BasicBlock &Block : *At.getFunction())
      if (Constant *Known = lastEdgeBefore(Local, *Block.getTerminator()))
        Flag.AddAvailableValue(&Block, Known);
  }
  return Flag.GetValueInMiddleOfBlock(At.getParent());
}

static Bounds pick(IRBuilder<> &B, Value *If, Bounds Yes, Bounds No) {
  return {B.CreateSelect(If, Yes.Lo, No.Lo),
          B.CreateSelect(If, Yes.Length, No.Length),
          B.CreateSelect(If, Yes.Origin, No.Origin)};
}

static Bounds unpack(IRBuilder<> &B, Value *Struct, unsigned First) {
  return {B.CreateExtractValue(Struct, First),
          B.CreateExtractValue(Struct, First + 1),
          B.CreateExtractValue(Struct, First + 2)};
}

Provenance::Provenance(Function &F, const Function &Original,
                       BoundsContext &Context, bool IsLean)
    : F(F), Context(Context), IsLean(IsLean) {
  // Start stands for the launch number: a clone replaces it with its parameter.
  // It also marks where values for the whole function are made, which is after
  // all static allocas.
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Alloca = dyn_cast<AllocaInst>(&I))
      if (Alloca->isStaticAlloca() && Alloca->getPrevNode() &&
          !isa<AllocaInst>(Alloca->getPrevNode()))
        Alloca->moveBefore(Entry.getFirstNonPHIOrDbgOrAlloca());
  Start = new FreezeInst(ConstantInt::get(Type::getInt32Ty(F.getContext()), 0),
                         "launch", Entry.getFirstNonPHIOrDbgOrAlloca());
  Own = {Start, ConstantInt::get(Type::getInt64Ty(F.getContext()),
                                 isKernel(F) ? 0 : abi::IncompleteScope)};

  if (const BoundedSignature *Signature = Context.Bounded.find(&F)) {
    Own = {F.getArg(Signature->LaunchParameter),
           F.getArg(Signature->LaunchParameter + 1)};
    for (auto [Pointer, First] : Signature->Pointers)
      Known[F.getArg(Pointer)] = {F.getArg(First), F.getArg(First + 1),
                                  F.getArg(First + 2)};
  }
  Own.Scope = Context.Variables.enter(F, Original, Own.Scope, Start);
}

void Provenance::moveAfter(IRBuilder<> &B, Value *Definition) const {
  auto *I = dyn_cast<Instruction>(Definition);
  auto *Alloca = dyn_cast<AllocaInst>(Definition);
  if (!I || (Alloca && Alloca->isStaticAlloca()))
    B.SetInsertPoint(Start);
  else if (isa<PHINode>(I))
    B.SetInsertPoint(I->getParent()->getFirstInsertionPt());
  else
    B.SetInsertPoint(I->getNextNode());
  ensureLocation(B);
}

Bounds Provenance::orUnbounded(const Bounds &Found) const {
  Type *Word = Type::getInt64Ty(F.getContext());
  return Found ? Found
               : Bounds{ConstantInt::get(Word, abi::Unbounded.Lo),
                        ConstantInt::get(Word, abi::Unbounded.Length),
                        ConstantInt::get(Word, abi::Unbounded.Origin)};
}

/// A phi or a select like \p Merge, of the bounds that \p Of gives.
static Bounds mergeBounds(Instruction &Merge, DenseMap<Value *, Bounds> &Known,
                          function_ref<Bounds(Value *)> Of) {
  IRBuilder<> B(&Merge);
  if (auto *Select = dyn_cast<SelectInst>(&Merge)) {
    Bounds Yes = Of(Select->getTrueValue());
    return pick(B, Select->getCondition(), Yes, Of(Select->getFalseValue()));
  }
  auto &Phi = cast<PHINode>(Merge);
  auto Create = [&] {
    return B.CreatePHI(B.getInt64Ty(), Phi.getNumOperands());
  };
  Bounds Merged{Create(), Create(), Create()};
  Known[&Phi] = Merged;
  for (auto [Pointer, Block] : zip(Phi.incoming_values(), Phi.blocks()))
    for (auto [To, From] : zip(Merged.words(), Of(Pointer).words()))
      cast<PHINode>(To)->addIncoming(From, Block);
  return Merged;
}

Bounds Provenance::boundsOf(Value *Pointer) {
  Value *Source = stripDerivation(Pointer);
  if (auto Found = Known.find(Source); Found != Known.end())
    return Found->second;
  Bounds Result;
  if (!isa<PHINode, SelectInst>(Source)) {
    Result = ofRoot(Source);
  } else if (auto Roots = findRoots(Source); Roots.size() == 1) {
    Result = boundsOf(Roots.front());
  } else {
    Result = mergeBounds(*cast<Instruction>(Source), Known, [&](Value *Each) {
      return orUnbounded(boundsOf(Each));
    });
  }
  return Known[Source] = Result;
}

Bounds Provenance::ofRoot(Value *Root) {
  if (asVariable(*Root))
    return ofVariable(*Root);
  if (Value *Local = mappedFrom(Root))
    return ofMapped(Root, Local);
  if (isa<UndefValue, Function, IntrinsicInst, AllocaInst>(Root) ||
      Root->getType()->getPointerAddressSpace() > GlobalSpace)
    return {};
  if (isa<ConstantPointerNull>(Root)) {
    Constant *Zero = ConstantInt::get(Type::getInt64Ty(F.getContext()), 0);
    return {Zero, Zero, Zero};
  }
  if (std::optional<ParameterWord> Where = asParameterWord(Root))
    return ofSlot(*Where);
  if (auto *Result = dyn_cast<ExtractValueInst>(Root))
    if (auto *Call = dyn_cast<CallInst>(Result->getAggregateOperand()))
      if (const auto *Callee = Context.Bounded.find(Call->getCalledFunction());
          Callee && Callee->ReturnsBounds) {
        IRBuilder<> B(Result);
        return unpack(B, Call, 1);
      }
  return lookUp(Root);
}

Bounds Provenance::ofVariable(Value &Root) {
  Variable Info = *asVariable(Root);
  IRBuilder<> B(F.getContext());
  moveAfter(B, &Root);
  return {
      addressOf(B, &Root), emitLength(B, Info),
      Context.Descriptors.origin(nameVariable(Root, Context.Facts), Info.Space),
      &Root};
}

/// Another block of the cluster has the same variables at other addresses.
Bounds Provenance::ofMapped(Value *Root, Value *Local) {
  if (!all_of(findRoots(Local), [](Value *V) { return asVariable(*V); }))
    return {};
  Bounds Own = boundsOf(Local);
  IRBuilder<> B(F.getContext());
  moveAfter(B, Root);
  Value *Shift = B.CreateSub(addressOf(B, Root), addressOf(B, Local));
  return {B.CreateAdd(Own.Lo, Shift), Own.Length, Own.Origin};
}

Bounds Provenance::ofSlot(const ParameterWord &Where) {
  auto &[Found, Result] = Slots[{Where.Parameter, Where.Offset}];
  if (Result)
    return Result;
  IRBuilder<> B(F.getContext());
  moveAfter(B, Where.Parameter);
  Value *Word = Where.Parameter;
  if (Where.Parameter->hasByValAttr())
    Word = B.CreateLoad(B.getInt64Ty(), B.CreateConstInBoundsGEP1_64(
                                            B.getInt8Ty(), Word, Where.Offset));
  else if (Word->getType()->isPointerTy())
    Word = addressOf(B, Word);
  Found.Where = Where;
  bool IsWhole = !Where.Parameter->hasByValAttr();
  Found.Flags = IsWhole ? abi::KernelSlot::IsWhole : 0;
  Found.Lookup = IsLean ? Context.Runtime.call(B, "lookup_exact",
                                               {Word, B.getInt1(IsWhole)})
                        : Context.Runtime.call(B, "lookup", Word);
  return Result = unpack(B, Found.Lookup, 0);
}

Bounds Provenance::lookUp(Value *Root) {
  IRBuilder<> B(F.getContext());
  moveAfter(B, Root);
  Value *Address = addressOf(B, Root);
  // Searching the frame records costs too much for the many pointers that
  // libraries keep in memory.
  bool SeeksVariables =
      Context.Variables.areInUse() &&
      (!isLibraryFunction(F, Context.Facts) ||
       (isa<Instruction>(Root) &&
        isUsersCode(*cast<Instruction>(Root), Context.Facts)));
  Bounds Found =
      unpack(B,
             SeeksVariables
                 ? Context.Runtime.call(B, "lookup_in", {Address, Own.Scope})
                 : Context.Runtime.call(B, "lookup", Address),
             0);
  if (isComputedAddress(*Root))
    Found.Origin = B.CreateOr(B.CreateAnd(Found.Origin, abi::PayloadMask),
                              abi::makeOrigin(abi::OriginKind::Computed, 0));
  return Found;
}

/// Whether \p Pointer may have been stepped out of an array member whose bounds
/// another function has passed on.
static bool mayLeavePassedMember(Value *Pointer) {
  using namespace PatternMatch;
  auto IsPassedIn = [](Value *Root) {
    return isa<Argument, ExtractValueInst>(Root) && !asVariable(*Root) &&
           !asParameterWord(Root);
  };
  auto Leaves = [&](Value *V) {
    return (isMemberExit(*V) ||
            match(V,
                  m_IntToPtr(m_CombineOr(m_Sub(m_Value(), m_Value()),
                                         m_Add(m_Value(), m_Negative()))))) &&
           any_of(findRoots(V), IsPassedIn);
  };
  auto StripToExit = [&](Value *V) {
    while (!Leaves(V) && (offsetFrom(V) || asMember(*V)))
      V = cast<User>(V)->getOperand(0);
    return V;
  };
  return any_of(findRoots(Pointer, StripToExit), Leaves);
}

Bounds Provenance::boundsAt(Value *Pointer, Instruction &At) {
  Bounds Result = boundsOf(Pointer);
  IRBuilder<> B(&At);
  if (Result && mayLeavePassedMember(Pointer)) {
    // The bounds of a member cannot be told from a variable's, and those of its
    // struct are lost. So the access goes unchecked.
    Value *IsNamed = B.CreateICmpEQ(
        B.CreateLShr(Result.Origin, abi::OriginShift),
        B.getInt64(static_cast<uint64_t>(abi::OriginKind::Variable)));
    Result = pick(B, IsNamed, orUnbounded({}), Result);
  }
  for (Value *Root : findRoots(Pointer)) {
    auto *Local = dyn_cast<AllocaInst>(Root);
    if (!Result || !Local || !Local->isStaticAlloca())
      continue;
    Value *Ended = Scopes.hasEnded(*Local, At);
    if (Ended == B.getFalse())
      continue;
    // Locals whose scopes do not overlap may share an address.
    if (!Result.Variable)
      Ended = B.CreateAnd(
          {Ended, B.CreateICmpEQ(Result.Origin, boundsOf(Local).Origin),
           B.CreateICmpEQ(Result.Lo, boundsOf(Local).Lo)});
    Result.Length = B.CreateSelect(Ended, B.getInt64(0), Result.Length);
  }
  return Result;
}

/// \p Pointer without offsets and casts. Null if that is an array member from
/// which a constant offset leads backwards, as it does to the enclosing struct.
static Value *stripSteps(Value *Pointer, const DataLayout &Layout) {
  // The sum of the constant offsets that directly follow Pointer.
  int64_t Offset = 0;
  for (; Value *Source = offsetFrom(Pointer); Pointer = Source)
    if (auto *Step = dyn_cast<GEPOperator>(Pointer)) {
      APInt Fixed(Layout.getIndexTypeSizeInBits(Step->getType()), 0);
      Offset = Step->accumulateConstantOffset(Layout, Fixed)
                   ? Offset + Fixed.getSExtValue()
                   : 0;
    }
  return Offset < 0 && asMember(*Pointer) ? nullptr : Pointer;
}

static bool mayBeInMember(Value *Pointer, const DataLayout &Layout) {
  return any_of(
      findRoots(Pointer, [&](Value *V) { return stripSteps(V, Layout); }),
      [](Value *Root) { return asMember(*Root) && !isMemberExit(*Root); });
}

/// The bounds of the array member that \p Pointer points into. If there is
/// none, the length is 0.
Bounds Provenance::ofMember(Value *Pointer) {
  IRBuilder<> B(F.getContext());
  if (!mayBeInMember(Pointer, F.getDataLayout()))
    return {B.getInt64(0), B.getInt64(0), B.getInt64(0)};
  auto *Source = cast<Instruction>(stripSteps(Pointer, F.getDataLayout()));
  if (auto Found = Members.find(Source); Found != Members.end())
    return Found->second;
  Bounds Result;
  if (std::optional<MemberPlaceholder> Info = asMember(*Source)) {
    moveAfter(B, Source);
    Result = {
        addressOf(B, Source), B.getInt64(Info->Length),
        Context.Descriptors.origin(Context.Facts.Variables[Info->Variable],
                                   spaceOfMember(Source))};
  } else {
    Result = mergeBounds(*Source, Members,
                         [&](Value *Each) { return ofMember(Each); });
  }
  return Members[Source] = Result;
}

/// The bounds of \p Pointer as it leaves the function \p At: those of the array
/// member that it points into, if any.
Bounds Provenance::toPassOn(Value *Pointer, Instruction &At) {
  Bounds Whole = orUnbounded(boundsAt(Pointer, At));
  if (!mayBeInMember(Pointer, F.getDataLayout()))
    return Whole;
  Bounds Array = ofMember(Pointer);
  IRBuilder<> B(&At);
  Value *Fits = B.CreateICmpULT(
      B.CreateSub(Array.Lo, Whole.Lo),
      B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Whole.Length,
                              B.CreateSub(Array.Length, B.getInt64(1))));
  return pick(B, Fits, Array, Whole);
}

void Provenance::passBoundsOn() {
  const BoundedSignature *Signature = Context.Bounded.find(&F);
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    if (auto *Call = dyn_cast<CallInst>(I)) {
      const auto *Callee = Context.Bounded.find(Call->getCalledFunction());
      if (!Callee)
        continue;
      Call->setArgOperand(Callee->LaunchParameter, Own.Launch);
      Call->setArgOperand(Callee->LaunchParameter + 1, Own.Scope);
      for (auto [Pointer, First] : Callee->Pointers) {
        Value *Passed = Call->getArgOperand(Pointer);
        for (auto [N, Word] : enumerate(toPassOn(Passed, *I).words()))
          Call->setArgOperand(First + N, Word);
        markSlots(Passed, abi::KernelSlot::Reads | abi::KernelSlot::Writes);
      }
    } else if (isa<ReturnInst>(I) && Signature && Signature->ReturnsBounds) {
      Value *Result = I->getOperand(0);
      Value *Pointer = cast<InsertValueInst>(Result)->getInsertedValueOperand();
      Bounds Returned = toPassOn(Pointer, *I);
      IRBuilder<> B(I);
      for (auto [N, Word] : enumerate(Returned.words()))
        Result = B.CreateInsertValue(Result, Word, N + 1);
      I->setOperand(0, Result);
    }
  }
}

void Provenance::markSlots(Value *Pointer, uint32_t Flags, Type *Element) {
  if (Slots.empty())
    return;
  for (Value *Root : findRoots(Pointer)) {
    std::optional<ParameterWord> Where = asParameterWord(Root);
    auto *Found =
        Where ? Slots.find({Where->Parameter, Where->Offset}) : Slots.end();
    if (Found == Slots.end())
      continue;
    Slot &S = Found->second.first;
    S.Flags |= Flags;
    if (Element) {
      S.Flags |= abi::KernelSlot::Interprets;
      S.ElementSize = Element->getScalarSizeInBits() / 8;
      S.IsFloating = Element->isFPOrFPVectorTy();
    }
  }
}

SmallVector<Slot, 0> Provenance::takeSlots() {
  return to_vector<0>(make_first_range(make_second_range(Slots)));
}

} // namespace cucheck

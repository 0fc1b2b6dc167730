#include "device/checks/float/Operations.h"

#include "device/core/Emit.h"
#include "device/model/Accesses.h"
#include "device/model/Moves.h"
#include "device/model/Shuffles.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using cucheck::abi::FloatFormat;
using cucheck::abi::FloatStep;

namespace cucheck {

static FloatFormat formatOf(Type *T) {
  auto *Vector = dyn_cast<FixedVectorType>(T);
  if (Vector &&
      (Vector->getNumElements() != 2 || T->getScalarSizeInBits() != 16))
    return FloatFormat::Unknown;
  T = T->getScalarType();
  if (T->isHalfTy())
    return Vector ? FloatFormat::HalfPair : FloatFormat::Half;
  if (T->isBFloatTy())
    return Vector ? FloatFormat::BFloatPair : FloatFormat::BFloat;
  return T->isFloatTy()    ? FloatFormat::Float
         : T->isDoubleTy() ? FloatFormat::Double
                           : FloatFormat::Unknown;
}

static const char *nameOf(FloatFormat Format) {
  if (Format == FloatFormat::Half || Format == FloatFormat::HalfPair)
    return "half";
  return Format == FloatFormat::Float    ? "float"
         : Format == FloatFormat::Double ? "double"
                                         : "bfloat16";
}

/// The opcode of an operation, as PTX has it; or a function's name.
static std::string operationOf(Instruction &I) {
  if (isa<BinaryOperator>(I))
    return I.getOpcodeName() + 1;
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return "cvt";
  if (Call->isInlineAsm())
    return effectsOf(I).Arithmetic->Name;
  Function &Callee = *Call->getCalledFunction();
  StringRef Name = Callee.getSubprogram() ? Callee.getSubprogram()->getName()
                                          : Callee.getName();
  for (StringRef Prefix : {"llvm.", "nvvm.", "__nv_"})
    Name.consume_front(Prefix);
  return Name.split('.').first.str();
}

static void describe(FloatNode &Node, StringRef Operation) {
  size_t Count = Node.Operands.size();
  StringRef Sign = StringSwitch<StringRef>(Operation)
                       .Case("add", " + ")
                       .Case("sub", " - ")
                       .Case("mul", " * ")
                       .Case("div", " / ")
                       .Default("");
  if (Count == 2 && !Sign.empty()) {
    Node.Text = ("{0f}" + Sign + "{1f}").str();
  } else if (Count == 2 && Operation == "fma") {
    // Before Hopper, this is how the headers multiply and add in bfloat16.
    Node.Text = "combining {0f} and {1f}";
  } else if (Count == 3 && (Operation == "fma" || Operation == "fmuladd")) {
    Node.Text = "{0f} * {1f} + {2f}";
  } else if (Operation == "cvt") {
    Node.Text = std::string("converting ") +
                (Count == 0   ? "an integer"
                 : Count == 1 ? "{0f}"
                              : "{0f} and {1f}") +
                " to " + nameOf(Node.Result.Format);
  } else {
    StringRef Operands[] = {"", "{0f}", "{0f}, {1f}", "{0f}, {1f}, {2f}"};
    Node.Text = (Operation + "(" + Operands[Count] + ")").str();
  }
}

/// The operands whose bits \p I passes on, perhaps with another sign or width.
static SmallVector<Value *, 4> movedInto(Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (isa<FPExtInst, UnaryOperator>(I) ||
      (Call && is_contained({Intrinsic::fabs, Intrinsic::copysign},
                            Call->getIntrinsicID())))
    return {I.getOperand(0)};
  SmallVector<Value *, 4> Moved;
  if (effectsOf(I).Barrier != Sync::None)
    return Moved;
  bool IsPacking = isa<CallBase>(I) && cast<CallBase>(I).isInlineAsm() &&
                   !I.mayHaveSideEffects() && !effectsOf(I).Computes;
  for (Use &U : I.operands())
    if (isa<Instruction>(U) && (IsPacking || isMove(U)))
      Moved.push_back(U);
  return Moved;
}

static bool convertsToInteger(const Value &V) {
  if (isa<TruncInst, FreezeInst>(V))
    return convertsToInteger(*cast<User>(V).getOperand(0));
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  return isa<FPToSIInst, FPToUIInst>(V) ||
         (Call && Call->arg_size() == 1 && V.getType()->isIntegerTy() &&
          V.getType()->getIntegerBitWidth() > 1 &&
          Call->getArgOperand(0)->getType()->isFloatingPointTy() &&
          effectsOf(*Call).Computes);
}

static bool loadsLocal(Value *V) {
  auto *Load = dyn_cast<LoadInst>(V);
  return Load &&
         all_of(findRoots(Load->getPointerOperand()), IsaPred<AllocaInst>);
}

namespace {

class NodeFinder {
public:
  NodeFinder(Function &F, const MathsFunctions &Maths,
             function_ref<bool(Instruction &)> IsChecked)
      : Maths(Maths), IsChecked(IsChecked), Dominators(F),
        Int32(Type::getInt32Ty(F.getContext())),
        None(ConstantInt::get(Int32, FloatStep::NoNumber)) {
    SmallVector<Instruction *, 0> All;
    for (BasicBlock *Block : ReversePostOrderTraversal(&F))
      append_range(All, make_pointer_range(*Block));
    findInternals(All);
    for (Instruction *I : All)
      findFormat(*I);
    // A loop's phi may come before all that shows its format.
    for (Instruction *I : All)
      if (isa<PHINode, SelectInst>(I))
        findFormat(*I);
    for (Instruction *I : All)
      addStores(*I, /*ToLocals=*/false);
    while (!Pending.empty() || (ReadsLocals && !All.empty())) {
      if (!Pending.empty())
        complete(*Pending.pop_back_val());
      else
        for (Instruction *I : std::exchange(All, {}))
          addStores(*I, /*ToLocals=*/true);
    }
    simplifyNumbers();
  }

  FloatNodes Nodes;

private:
  /// The optimiser drops the location of what it speculates.
  void findInternals(ArrayRef<Instruction *> All) {
    for (Instruction *I : reverse(All)) {
      const DILocation *At = I->getDebugLoc();
      if (Maths.wrapperOf(*I) && !isPureCall(*I))
        Internal[I] = At;
      else if ((!At || !At->getLine()) && !I->use_empty() &&
               !isa<LoadInst>(I) && all_of(I->users(), [&](User *U) {
                 return Internal.contains(U);
               }))
        Internal[I] = Internal.lookup(I->user_back());
    }
  }

  bool isPureCall(Instruction &I) const {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && Maths.Pure.contains(Call->getCalledFunction());
  }

  /// For PTX that joins two halves, or takes one of a pair.
  FloatFormat formatOfPacked(Instruction &I) const {
    using enum FloatFormat;
    bool IsPair = I.getType()->isIntegerTy(32);
    for (Value *Each : IsPair || I.getType()->isIntegerTy(16)
                           ? movedInto(I)
                           : SmallVector<Value *, 4>())
      if (FloatFormat Given = formatOfValue(Each);
          Given == Half || Given == HalfPair)
        return IsPair ? HalfPair : Half;
      else if (Given == BFloat || Given == BFloatPair)
        return IsPair ? BFloatPair : BFloat;
    return Unknown;
  }

  /// For values that PTX holds in integers.
  void findFormat(Instruction &I) {
    if (!I.getType()->isIntegerTy())
      return;
    FloatFormat Found = FloatFormat::Unknown;
    if (isa<CallBase>(I) && cast<CallBase>(I).isInlineAsm()) {
      std::optional<FloatOperation> Does = effectsOf(I).Arithmetic;
      Found = Does ? Does->Result : formatOfPacked(I);
    } else if (isa<BitCastInst>(I)) {
      Found = formatOfValue(I.getOperand(0));
    } else if (Value *Whole = nullptr;
               match(&I, m_Trunc(m_LShr(m_Value(Whole), m_SpecificInt(32)))) &&
               I.getType()->isIntegerTy(32) &&
               formatOfValue(Whole) == FloatFormat::Double) {
      Found = FloatFormat::DoubleTop;
    }
    if (isMaskedShuffle(I))
      Found = formatOfValue(effectsOf(I).Shuffle.Given);
    for (Value *Each : alternativesOf(&I))
      Found = std::max(Found, formatOfValue(Each));
    if (Found != FloatFormat::Unknown)
      Formats[&I] = Found;
  }

  FloatFormat formatOfValue(Value *V) const {
    return Formats.lookup_or(V, formatOf(V->getType()));
  }

  bool isOperation(Instruction &I) const {
    if (formatOfValue(&I) == FloatFormat::Unknown)
      return false;
    if (Internal.contains(&I) || isMaskedShuffle(I) || isPureCall(I))
      return true;
    if (isa<CallBase>(I) && cast<CallBase>(I).isInlineAsm())
      return effectsOf(I).Arithmetic.has_value();
    return isa<BinaryOperator, FPTruncInst>(I) ||
           (isa<IntrinsicInst>(I) && !I.mayReadOrWriteMemory() &&
            effectsOf(I).Computes && movedInto(I).empty());
  }

  /// The values of a known format that \p V is put together from.
  void findParts(Value *V, SmallSetVector<Value *, 4> &Parts,
                 unsigned Depth = 0) const {
    constexpr unsigned MaxDepth = 24;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || Depth == MaxDepth)
      return;
    if (formatOfValue(V) != FloatFormat::Unknown || loadsLocal(V))
      Parts.insert(V);
    else if (convertsToInteger(*I))
      findParts(I->getOperand(0), Parts, Depth + 1);
    else if (!isa<PHINode, SelectInst, TruncInst, ExtractElementInst>(I))
      for (Value *Each : movedInto(*I))
        findParts(Each, Parts, Depth + 1);
  }

  Value *numberOf(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I)
      return None;
    if (Value *Known = Numbers.lookup(V))
      return Known;
    Value *Number = None;
    if (isOperation(*I) && LastNumber + 1 < FloatStep::IsIndirect) {
      Number = ConstantInt::get(Int32, ++LastNumber);
      Pending.push_back(I);
    } else if (loadsLocal(I)) {
      Number = ConstantInt::get(Int32, FloatStep::OfLocals);
      ReadsLocals = true;
    } else if (isa<PHINode>(I)) {
      Number = IRBuilder<>(I).CreatePHI(Int32, I->getNumOperands());
      Choices.push_back(cast<Instruction>(Number));
      Pending.push_back(I);
    } else if (isa<SelectInst>(I) &&
               !I->getOperand(0)->getType()->isVectorTy()) {
      IRBuilder<> B(I);
      Number = B.Insert(
          SelectInst::Create(defined(B, I->getOperand(0)), None, None));
      Choices.push_back(cast<Instruction>(Number));
      Pending.push_back(I);
    } else {
      for (Value *Each : movedInto(*I))
        if (Number == None)
          Number = numberOf(Each);
    }
    return Numbers[V] = Number;
  }

  /// The number of a finite constant is never looked at.
  Value *numberOfChoice(Value *V) {
    auto *Fixed = dyn_cast<ConstantFP>(V);
    return isa<UndefValue>(V) || (Fixed && Fixed->getValue().isFinite())
               ? PoisonValue::get(Int32)
               : numberOf(V);
  }

  FloatValue valueOf(Value *V, FloatFormat Format) {
    return {V, Format, numberOf(V)};
  }

  /// The inputs of the maths function that \p Result is a part of.
  SmallVector<Value *> inputsOf(Instruction &Result) const {
    constexpr size_t MaxFollowed = 1024;
    SmallSetVector<Value *, 4> Inputs;
    SmallSetVector<Value *, 32> Parts;
    Parts.insert(&Result);
    for (size_t Next = 0; Next < std::min(Parts.size(), MaxFollowed); ++Next)
      for (Value *Each : cast<Instruction>(Parts[Next])->operands())
        if (Internal.lookup(Each) == Internal.lookup(&Result))
          Parts.insert(Each);
        else if (!isa<Constant>(Each) && Each->getType()->isFloatingPointTy() &&
                 Dominators.dominates(Each, &Result))
          Inputs.insert(Each);
    return SmallVector<Value *>(Inputs.getArrayRef());
  }

  SmallVector<FloatValue, 3> operandsOf(Instruction &I) {
    SmallVector<Value *> Given(isa<CallBase>(I) ? cast<CallBase>(I).args()
                                                : I.operands());
    if (Internal.contains(&I))
      Given = inputsOf(I);
    std::optional<FloatOperation> Ptx =
        isPtx(I) ? effectsOf(I).Arithmetic : std::nullopt;
    SmallVector<FloatValue, 3> Operands;
    for (Value *Each : Given) {
      FloatFormat Format = formatOf(Each->getType());
      if (Ptx && Each->getType()->isIntegerTy())
        Format = Each->getType()->isIntegerTy(16)   ? Ptx->Short
                 : Each->getType()->isIntegerTy(32) ? Ptx->Pair
                                                    : Format;
      if (Format != FloatFormat::Unknown)
        Operands.push_back(valueOf(Each, Format));
    }
    return Operands;
  }

  /// An operand of the sum \p I that is a product with no other use.
  Instruction *fusibleProductOf(Instruction &I) const {
    for (Value *Each : I.operands())
      if (auto *Product = dyn_cast<Instruction>(Each);
          Product && Product->hasOneUse() && isPtx(*Product) &&
          Product->getParent() == I.getParent() && isOperation(*Product) &&
          !Internal.contains(Product) && operationOf(*Product) == "mul")
        return Product;
    return nullptr;
  }

  void addOperation(Instruction &I) {
    FloatNode Node{FloatStep::Computes, valueOf(&I, formatOfValue(&I))};
    if (isMaskedShuffle(I)) {
      Node.IsShuffle = true;
      Node.Operands = {valueOf(effectsOf(I).Shuffle.Given, Node.Result.Format)};
      return Nodes[&I].push_back(Node);
    }
    const DILocation *Within = Internal.lookup(&I);
    std::string Operation =
        Within ? Within->getScope()->getSubprogram()->getName().str()
               : operationOf(I);
    bool IsSum = Operation == "add" || Operation == "sub";
    if ((Node.Product = IsSum ? fusibleProductOf(I) : nullptr)) {
      Node.Operands = operandsOf(*Node.Product);
      Node.Operands.push_back(valueOf(
          I.getOperand(I.getOperand(0) == Node.Product), Node.Result.Format));
    } else {
      Node.Operands = operandsOf(I);
    }
    if (Node.Operands.size() > FloatStep::MaxOperands || !IsChecked(I))
      Node.What = FloatStep::Passes;
    Node.Operands.truncate(
        std::min<size_t>(Node.Operands.size(), FloatStep::MaxOperands));
    describe(Node, Node.Product ? "fma" : Operation);
    if (Node.Product && Operation == "sub")
      Node.Text = I.getOperand(0) == Node.Product ? "{0f} * {1f} - {2f}"
                                                  : "{2f} - {0f} * {1f}";
    if (!Within && !isPtx(I) && !isPureCall(I))
      Node.NumPassed = IsSum || Operation == "mul" || Operation == "fma"
                           ? FloatStep::MaxOperands
                           : Operation == "div" || Operation == "cvt";
    Nodes[&I].push_back(Node);
  }

  void complete(Instruction &I) {
    auto *Own = dyn_cast<Instruction>(Numbers.lookup(&I));
    if (!Own)
      return addOperation(I);
    if (auto *Phi = dyn_cast<PHINode>(&I))
      for (auto [From, Block] : zip(Phi->incoming_values(), Phi->blocks()))
        cast<PHINode>(Own)->addIncoming(numberOfChoice(From), Block);
    else
      for (unsigned Arm : {1, 2})
        Own->setOperand(Arm, numberOfChoice(I.getOperand(Arm)));
  }

  /// An unoptimised build copies small structs, such as a half, with memcpy.
  void addCopy(Instruction &Copy, Value *From, uint64_t Length) {
    constexpr uint64_t MaxBytes = 64;
    if (Length > MaxBytes || !all_of(findRoots(From), IsaPred<AllocaInst>))
      return;
    uint64_t Unit = MinAlign(Length, 8);
    IRBuilder<> B(&Copy);
    for (uint64_t Done = 0; Unit > 1 && Done < Length; Done += Unit)
      Nodes[&Copy].push_back(
          {FloatStep::Stores,
           valueOf(B.CreateAlignedLoad(B.getIntNTy(8 * Unit),
                                       B.CreatePtrAdd(From, B.getInt64(Done)),
                                       Align()),
                   FloatFormat::Unknown)});
  }

  void addStores(Instruction &I, bool ToLocals) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&I);
        Copy && !ToLocals && isa<ConstantInt>(Copy->getLength()) &&
        !spacesOf(Copy->getRawDest()).isLocal())
      addCopy(I, Copy->getRawSource(),
              cast<ConstantInt>(Copy->getLength())->getZExtValue());
    SmallVector<Value *, 4> Stored = storedOperands(I);
    if (Stored.empty() ||
        (isa<StoreInst>(I) && isForDebugger(I.getOperandUse(0))))
      return;
    MemoryOperand To = effectsOf(I).Accesses[0];
    bool IsLocal =
        To.Address->getType()->isPointerTy() && spacesOf(To.Address).isLocal();
    if (IsLocal != ToLocals)
      return;
    SmallSetVector<Value *, 4> Parts;
    for (Value *Each : Stored)
      findParts(Each, Parts);
    for (Value *Part : Parts) {
      if (!IsLocal && loadsLocal(Part) &&
          Part->getType()->getPrimitiveSizeInBits() > 64)
        addCopy(I, cast<LoadInst>(Part)->getPointerOperand(),
                Part->getType()->getPrimitiveSizeInBits() / 8);
      FloatValue Given = valueOf(Part, formatOfValue(Part));
      if (Given.Number == None || (IsLocal && loadsLocal(Part)) ||
          I.getDataLayout().getTypeSizeInBits(Part->getType()) > 64 ||
          !Part->getType()->isSingleValueType() ||
          Part->getType()->isPointerTy())
        continue;
      if (IRBuilder<> B(&I); To.Guard)
        Given.Number =
            B.CreateSelect(emitPredicate(B, *To.Guard), Given.Number, None);
      Nodes[&I].push_back(
          IsLocal ? FloatNode{FloatStep::Passes,
                              {Part, Given.Format,
                               ConstantInt::get(Int32, FloatStep::OfLocals)},
                              {Given}}
                  : FloatNode{FloatStep::Stores, Given});
    }
  }

  /// Most choices are among values of one operation, as a sum's in a loop is.
  void simplifyNumbers() {
    DenseMap<Value *, Value *> Replaced;
    for (bool Changed = true; std::exchange(Changed, false);)
      for (Instruction *&Choice : Choices) {
        if (!Choice)
          continue;
        SmallSetVector<Value *, 2> Among;
        for (Value *Each : alternativesOf(Choice))
          if (Each != Choice && !isa<UndefValue>(Each))
            Among.insert(Each);
        if (Among.size() > 1 || (Among.size() == 1 && !isa<Constant>(Among[0])))
          continue;
        Choice->replaceAllUsesWith(Replaced[Choice] =
                                       Among.empty() ? None : Among[0]);
        Choice = nullptr;
        Changed = true;
      }
    for (Instruction *Choice : Choices)
      for (Use &Each : Choice ? Choice->operands() : User::op_range({}, {}))
        if (isa<UndefValue>(Each) && Each->getType() == Int32)
          Each.set(None);
    for (auto &[I, List] : Nodes)
      for (FloatNode &Node : List) {
        Node.Result.Number =
            Replaced.lookup_or(Node.Result.Number, Node.Result.Number);
        for (FloatValue &Each : Node.Operands)
          Each.Number = Replaced.lookup_or(Each.Number, Each.Number);
      }
  }

  const MathsFunctions &Maths;
  function_ref<bool(Instruction &)> IsChecked;
  DominatorTree Dominators;
  IntegerType *Int32;
  Value *None;
  /// The parts of inlined maths functions, each with its call's location.
  DenseMap<const Value *, const DILocation *> Internal;
  DenseMap<const Value *, FloatFormat> Formats;
  DenseMap<const Value *, Value *> Numbers;
  /// The operations, phis and selects that have a number, and no operands yet.
  SmallVector<Instruction *> Pending;
  /// The phis and selects of numbers.
  SmallVector<Instruction *> Choices;
  uint32_t LastNumber = FloatStep::OfLocals;
  bool ReadsLocals = false;
};

} // namespace

FloatNodes findFloatNodes(Function &F, const MathsFunctions &Maths,
                          function_ref<bool(Instruction &)> IsChecked) {
  return std::move(NodeFinder(F, Maths, IsChecked).Nodes);
}

} // namespace cucheck

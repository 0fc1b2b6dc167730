#include "device/model/Moves.h"

#include "common/Authors.h"
#include "device/model/Effects.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static StringRef calleeName(const User &U) {
  const auto *Call = dyn_cast<CallBase>(&U);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee ? Callee->getName() : "";
}

/// Whether \p U calls a function such as __float_as_int.
static bool isReinterpretation(const User &U) {
  return is_contained({"__nv_float_as_int", "__nv_int_as_float",
                       "__nv_float_as_uint", "__nv_uint_as_float",
                       "__nv_double_as_longlong", "__nv_longlong_as_double"},
                      calleeName(U));
}

static bool isInserted(const Value &Masked) {
  return any_of(Masked.users(), [](const User *U) {
    return Operator::getOpcode(U) == Instruction::Or;
  });
}

/// Whether \p I puts two 32-bit values together, as a 64-bit shuffle does.
static bool joinsWords(Instruction &I) {
  Value *Low = nullptr;
  return match(&I, m_c_Or(m_Shl(m_ZExt(m_Value()), m_SpecificInt(32)),
                          m_ZExt(m_Value(Low)))) &&
         Low->getType()->isIntegerTy(32);
}

bool isMove(const Use &U) {
  auto *I = cast<Instruction>(U.getUser());
  switch (I->getOpcode()) {
  case Instruction::PHI:
  case Instruction::Freeze:
  case Instruction::BitCast:
  case Instruction::AddrSpaceCast:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::ShuffleVector:
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
    return true;
  case Instruction::Select:
    return U.getOperandNo() != 0;
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
    return U.getOperandNo() != I->getNumOperands() - 1;
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return U.getOperandNo() == 0;
  case Instruction::And:
    return isa<Constant>(I->getOperand(1)) || isInserted(*I);
  case Instruction::Or:
    if (joinsWords(*I))
      return true;
    return is_contained<unsigned>(
               {Instruction::And, Instruction::Shl, Instruction::ZExt},
               Operator::getOpcode(U.get())) &&
           any_of(I->operands(), [](Value *Part) {
             return Operator::getOpcode(Part) == Instruction::And ||
                    match(Part, m_CombineOr(m_Zero(), m_Undef()));
           });
  default:
    return isReinterpretation(*I);
  }
}

/// Whether \p V is the result of a shift or a mask that the source wrote. Those
/// that the compiler emits to reach a member of a struct only move bits.
static bool isBitArithmetic(Value *V) {
  bool IsNarrowed = false;
  while (isa<TruncInst, ZExtInst, SExtInst>(V)) {
    IsNarrowed |= isa<TruncInst>(V);
    V = cast<User>(V)->getOperand(0);
  }
  // The source's operators promote to int, so narrower ones are the compiler's.
  if (V->getType()->isIntegerTy() && V->getType()->getIntegerBitWidth() < 32)
    return false;
  uint64_t Distance = 0;
  if (match(V, m_LShr(m_Value(), m_ConstantInt(Distance))))
    return Distance % 8 != 0 || !IsNarrowed;
  return match(V, m_Shift(m_Value(), m_Value())) ||
         match(V, m_And(m_Value(), m_Value()));
}

Value *usedPart(IRBuilder<> &B, const Use &U, Value *Shadow) {
  uint32_t Bits = effectsOf(*cast<Instruction>(U.getUser())).UsedBits;
  return Shadow->getType()->isIntegerTy(32) && Bits != ~0U
             ? B.CreateAnd(Shadow, Bits)
             : Shadow;
}

bool isForDebugger(const Use &U) {
  const auto *Store = dyn_cast<StoreInst>(U.getUser());
  const Value *Slot = Store ? Store->getPointerOperand() : nullptr;
  return !U.getOperandNo() && isa_and_present<AllocaInst>(Slot) &&
         all_of(Slot->uses(), [](const Use &Each) {
           return isa<StoreInst>(Each.getUser()) && Each.getOperandNo();
         });
}

bool isShuffled(const Use &U) {
  return effectsOf(*cast<Instruction>(U.getUser())).Shuffled ==
         U.getOperandNo();
}

/// Whether a function that is not inlined computes with \p Parameter at once.
/// Only narrow parameters count: the callee itself recognises an unwritten
/// word.
static bool isSureToCompute(const Argument &Parameter) {
  unsigned Bits = Parameter.getType()->getScalarSizeInBits();
  return Bits && Bits < 32 &&
         any_of(
             Parameter.uses(),
             [&](const Use &U) {
               const auto *I = cast<Instruction>(U.getUser());
               return I->getParent()->isEntryBlock() &&
                      (!isa<CallBase>(I) || isa<IntrinsicInst>(I)) &&
                      isComputation(U);
             });
}

static bool callComputes(const CallBase &Call, const Use &U) {
  if (Call.isCallee(&U))
    return true;
  if (Call.isInlineAsm() || isa<IntrinsicInst>(Call)) {
    Effects Does = effectsOf(Call);
    return Does.Shuffled ? !isShuffled(U) : Does.Computes;
  }
  const Function *Callee = Call.getCalledFunction();
  if (Callee && isLibdeviceEntry(*Callee))
    return !is_contained({"__nv_byte_perm", "__nv_double2hiint",
                          "__nv_double2loint", "__nv_hiloint2double"},
                         Callee->getName());
  return Callee && !Callee->isDeclaration() && !Callee->isInterposable() &&
         U.getOperandNo() < Callee->arg_size() &&
         isSureToCompute(*Callee->getArg(U.getOperandNo()));
}

/// Whether \p Pointer is into the struct in which clang packs the arguments of
/// a kernel's printf.
static bool isPrintfArgument(const Value *Pointer) {
  const Value *Slot = Pointer->stripInBoundsConstantOffsets();
  return isa<AllocaInst>(Slot) && any_of(Slot->uses(), [](const Use &U) {
           return U.getOperandNo() == 1 &&
                  calleeName(*U.getUser()) == "vprintf";
         });
}

bool isComputation(const Use &U) {
  const User *By = U.getUser();
  if (isMove(U) || isa<ReturnInst>(By))
    return false;
  if (isa<StoreInst>(By))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex() ||
           isBitArithmetic(U.get()) || isPrintfArgument(By->getOperand(1));
  if (const auto *Update = dyn_cast<AtomicRMWInst>(By))
    return !U.getOperandNo() || Update->getOperation() != AtomicRMWInst::Xchg;
  const auto *Call = dyn_cast<CallBase>(By);
  return !Call || callComputes(*Call, U);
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

Type *shadowType(Type *T, const DataLayout &Layout) {
  if (auto *Vector = dyn_cast<FixedVectorType>(T))
    return FixedVectorType::get(shadowType(Vector->getElementType(), Layout),
                                Vector->getNumElements());
  if (T->isIntOrPtrTy() || T->isFloatingPointTy())
    return IntegerType::get(T->getContext(), Layout.getTypeSizeInBits(T));
  if (!T->isAggregateType())
    return nullptr;
  SmallVector<Type *> Parts;
  for (Type *Part : T->subtypes())
    Parts.push_back(shadowType(Part, Layout));
  if (is_contained(Parts, nullptr))
    return nullptr;
  if (T->isArrayTy())
    return ArrayType::get(Parts.front(), T->getArrayNumElements());
  return StructType::get(T->getContext(), Parts);
}

Value *moveShadow(IRBuilder<> &B, Instruction &Move,
                  function_ref<Value *(Value *)> ShadowOf) {
  Type *T = shadowType(Move.getType(), Move.getDataLayout());
  auto Plain = [&](unsigned N) { return Move.getOperand(N); };
  auto Shadow = [&](unsigned N) {
    return isMove(Move.getOperandUse(N))
               ? ShadowOf(Plain(N))
               : Constant::getNullValue(
                     shadowType(Plain(N)->getType(), Move.getDataLayout()));
  };
  // Programs shift too far where the result does not matter. The shadow must
  // not be poison then.
  auto Distance = [&] {
    return B.CreateURem(Plain(1),
                        ConstantInt::get(T, T->getScalarSizeInBits()));
  };
  switch (Move.getOpcode()) {
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
  case Instruction::AddrSpaceCast:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
    return B.CreateZExtOrTrunc(Shadow(0), T);
  case Instruction::ShuffleVector: {
    // A lane that is left open must not read as unwritten.
    SmallVector<int> Lanes(cast<ShuffleVectorInst>(Move).getShuffleMask());
    SmallVector<Constant *> Kept;
    for (int &Lane : Lanes) {
      Kept.push_back(
          ConstantInt::getSigned(T->getScalarType(), Lane < 0 ? 0 : -1));
      Lane = std::max(Lane, 0);
    }
    return B.CreateAnd(B.CreateShuffleVector(Shadow(0), Shadow(1), Lanes),
                       ConstantVector::get(Kept));
  }
  case Instruction::ExtractValue:
    return B.CreateExtractValue(Shadow(0),
                                cast<ExtractValueInst>(Move).getIndices());
  case Instruction::InsertValue:
    return B.CreateInsertValue(Shadow(0), Shadow(1),
                               cast<InsertValueInst>(Move).getIndices());
  case Instruction::Select:
    return B.CreateSelect(Plain(0), Shadow(1), Shadow(2));
  case Instruction::ExtractElement:
    return B.CreateExtractElement(Shadow(0), Plain(1));
  case Instruction::InsertElement:
    return B.CreateInsertElement(Shadow(0), Shadow(1), Plain(2));
  case Instruction::Shl:
    return B.CreateShl(Shadow(0), Distance());
  case Instruction::LShr:
  case Instruction::AShr:
    return B.CreateLShr(Shadow(0), Distance());
  case Instruction::And:
    return B.CreateOr(B.CreateAnd(Shadow(0), B.CreateOr(Plain(1), Shadow(1))),
                      B.CreateAnd(Plain(0), Shadow(1)));
  case Instruction::Or:
    return B.CreateOr(Shadow(0), Shadow(1));
  default:
    return B.CreateBitCast(Shadow(0), T);
  }
}

} // namespace cucheck

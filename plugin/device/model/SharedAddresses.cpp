#include "device/model/SharedAddresses.h"

#include "device/model/Roots.h"
#include "device/model/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

static constexpr size_t MaxSliceSize = 512;
/// A matrix descriptor starts with bits 4 to 17 of its tile's address.
static constexpr unsigned DescribedShift = 4, DescribedBits = 18;

/// The pointer that \p V converts to an integer, perhaps with an offset; or
/// null.
static Value *convertedPointer(Value *V) {
  if (auto *Cast = dyn_cast<PtrToIntOperator>(V))
    return Cast->getPointerOperand();
  auto *Call = dyn_cast<CallInst>(V);
  if (!Call || !effectsOf(*Call).ConvertsToShared)
    return nullptr;
  Value *Given = Call->getArgOperand(0);
  return Given->getType()->isPointerTy() ? Given : pointerBehind(Given);
}

/// The same, but null if there may be an offset.
static Value *exactPointer(Value *V) {
  Value *Pointer = convertedPointer(V);
  Value *Given = Pointer ? cast<User>(V)->getOperand(0) : nullptr;
  return Given == Pointer ||
                 match(Given, m_ZExtOrSelf(m_PtrToInt(m_Specific(Pointer))))
             ? Pointer
             : nullptr;
}

static Value *mappedAddress(Value *V) {
  auto *Call = dyn_cast<CallInst>(V);
  return Call ? effectsOf(*Call).Mapped : nullptr;
}

/// The integers whose upper bits \p V is computed from.
static SmallVector<Value *, 2> partsOf(Value *V) {
  if (isa<PHINode, SelectInst>(V))
    return alternativesOf(V);
  if (Value *Local = mappedAddress(V))
    return {Local};
  if (Value *Sent = shuffledValue(V))
    return {Sent};
  unsigned Opcode = Operator::getOpcode(V);
  if (!(Instruction::isBinaryOp(Opcode) || Instruction::isCast(Opcode) ||
        Opcode == Instruction::Freeze) ||
      isa<PtrToIntOperator>(V) || keepsOnlyLowBits(V))
    return {};
  return SmallVector<Value *, 2>(cast<User>(V)->operands());
}

namespace {

/// The integers that an address is computed from.
class Slice {
public:
  explicit Slice(Value *Address) {
    SmallSetVector<Value *, 16> All;
    All.insert(Address);
    for (size_t Next = 0; Next < All.size(); ++Next) {
      if (Next == MaxSliceSize) {
        Carriers.clear();
        return;
      }
      if (convertedPointer(All[Next]))
        Carriers.insert(All[Next]);
      for (Value *Part : partsOf(All[Next])) {
        All.insert(Part);
        Users[Part].push_back(All[Next]);
      }
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t Next = 0; Next < Carriers.size(); ++Next)
      Carriers.insert_range(Users.lookup(Carriers[Next]));
  }

  /// Whether \p Address is a pointer's, moved by what involves no other
  /// address. The sum or difference of two may lead from one variable to
  /// another.
  bool isOffsetPointer(Value *Address) const {
    return Carriers.contains(Address) &&
           all_of(Carriers, [&](Value *V) { return keepsAddress(V); });
  }

  /// The shared variable that all its pointers come from; or null.
  Value *onlyVariable() const {
    SmallSetVector<Value *, 4> Roots;
    for (Value *V : Carriers)
      if (Value *Pointer = convertedPointer(V))
        Roots.insert_range(findRoots(Pointer));
    return Roots.size() == 1 && isa<GlobalVariable>(Roots[0]) &&
                   isSharedPointer(*Roots[0])
               ? Roots[0]
               : nullptr;
  }

  SmallVector<Value *> mappings() const {
    return to_vector(make_filter_range(Carriers, mappedAddress));
  }

  bool chooses() const {
    return any_of(Carriers, IsaPred<PHINode, SelectInst>);
  }

  /// The pointer that \p V is an offset from, given that isOffsetPointer.
  Value *emitBase(IRBuilder<> &B, Value *V) {
    Type *Shared = B.getPtrTy(SharedSpace);
    if (Value *Known = Bases.lookup(V))
      return Known;
    if (isa<UndefValue>(V))
      return PoisonValue::get(Shared);
    if (Value *Pointer = convertedPointer(V)) {
      auto *I = dyn_cast<Instruction>(V);
      return Bases[V] = I ? IRBuilder<>(I).CreateAddrSpaceCast(Pointer, Shared)
                          : B.CreateAddrSpaceCast(Pointer, Shared);
    }
    if (isa<PHINode, SelectInst>(V))
      return mirrorChoice(*cast<Instruction>(V), Shared, Bases,
                          [&](Value *Each) { return emitBase(B, Each); });
    return emitBase(B, carriersOf(V).front());
  }

  SmallVector<Value *, 2> carriersOf(Value *V) const {
    return to_vector<2>(make_filter_range(
        partsOf(V), [&](Value *Part) { return Carriers.contains(Part); }));
  }

private:
  bool keepsAddress(Value *V) const {
    if (convertedPointer(V) || mappedAddress(V))
      return true;
    // Another lane may have chosen another variable, or another block.
    if (shuffledValue(V))
      return onlyVariable() && mappings().empty();
    if (isa<PHINode, SelectInst>(V))
      return all_of(partsOf(V), [&](Value *Part) {
        return Carriers.contains(Part) || isa<UndefValue>(Part);
      });
    if (carriersOf(V).size() != 1)
      return false;
    const APInt *Mask = nullptr;
    switch (Operator::getOpcode(V)) {
    case Instruction::Sub:
      return Carriers.contains(cast<User>(V)->getOperand(0));
    case Instruction::And:
      return match(V, m_And(m_Value(), m_APInt(Mask))) &&
             (~Mask->zextOrTrunc(32)).isIntN(LowBits);
    case Instruction::Add:
    case Instruction::Or:
    case Instruction::Xor:
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt:
    case Instruction::Freeze:
      return V->getType()->getScalarSizeInBits() >= 32;
    default:
      return false;
    }
  }

  /// Those that involve an address.
  SmallSetVector<Value *, 8> Carriers;
  DenseMap<Value *, SmallVector<Value *, 2>> Users;
  DenseMap<Value *, Value *> Bases;
};

/// Computes each integer of a slice as if its variable were at address 0.
struct Rebaser {
  IRBuilder<> &B;
  const Slice &Parts;
  GlobalVariable &Variable;
  /// How many low bits of an address matter.
  unsigned AddressBits;
  bool Fails = false;
  std::map<unsigned, DenseMap<Value *, Value *>> Known = {};

  /// \p V holds an address that has been shifted right by \p Shift.
  Value *offsetOf(Value *V, unsigned Shift) {
    if (Value *Made = Known[Shift].lookup(V))
      return Made;
    Value *Made = Fails ? nullptr : compute(V, Shift);
    Fails |= !Made;
    return Known[Shift][V] = Made ? Made : B.getInt32(0);
  }

private:
  Value *compute(Value *V, unsigned Shift) {
    if (!V->getType()->isIntegerTy() ||
        V->getType()->getIntegerBitWidth() < AddressBits - Shift)
      return nullptr;
    if (Value *Pointer = exactPointer(V))
      return Shift ? nullptr : distanceTo(Pointer);
    SmallVector<Value *, 2> From = Parts.carriersOf(V);
    if (From.empty())
      return nullptr;
    if (isa<PHINode, SelectInst>(V))
      return mirrorChoice(*cast<Instruction>(V), B.getInt32Ty(), Known[Shift],
                          [&](Value *Each) { return offsetOf(Each, Shift); });
    unsigned Opcode = Operator::getOpcode(V);
    if (is_contained<unsigned>({Instruction::Trunc, Instruction::ZExt,
                                Instruction::SExt, Instruction::Freeze},
                               Opcode))
      return offsetOf(From[0], Shift);
    if (!Instruction::isBinaryOp(Opcode) || From.size() != 1)
      return nullptr;
    bool IsFirst = cast<User>(V)->getOperand(0) == From[0];
    if (!IsFirst && !Instruction::isCommutative(Opcode))
      return nullptr;
    return combine(match(V, m_DisjointOr(m_Value(), m_Value()))
                       ? unsigned{Instruction::Add}
                       : Opcode,
                   From[0], cast<User>(V)->getOperand(IsFirst), Shift);
  }

  Value *distanceTo(Value *Pointer) {
    auto AsInteger = [&](Value *V) {
      return B.Insert(new PtrToIntInst(V, B.getInt32Ty()));
    };
    Value *End = AsInteger(B.CreateAddrSpaceCast(Pointer, Variable.getType()));
    return B.CreateSub(End, AsInteger(&Variable));
  }

  Value *combine(unsigned Opcode, Value *Address, Value *Other,
                 unsigned Shift) {
    unsigned Width = AddressBits - Shift;
    KnownBits Bits = computeKnownBits(Other, Variable.getDataLayout());
    if (Opcode == Instruction::LShr) {
      if (!Bits.isConstant() || Bits.getConstant().ugt(Shift))
        return nullptr;
      unsigned By = Bits.getConstant().getZExtValue();
      return B.CreateAShr(offsetOf(Address, Shift - By), By);
    }
    bool HasOtherFields = Bits.countMaxActiveBits() > Width;
    Bits = Bits.trunc(Width);
    // The variable's address has no bits below its alignment.
    APInt Changed = Opcode == Instruction::And ? ~Bits.One : ~Bits.Zero;
    bool IsWithinAlignment =
        Changed.ult(Variable.getAlign().valueOrOne().value() >> Shift);
    if (Opcode != Instruction::Add && Opcode != Instruction::Sub &&
        !(Instruction::isBitwiseLogicOp(Opcode) && IsWithinAlignment))
      return nullptr;
    Value *Offset = offsetOf(Address, Shift);
    if (Changed.isZero())
      return Offset;
    if (Bits.isConstant())
      Other = B.getInt(Bits.getConstant());
    return B.CreateBinOp(
        static_cast<Instruction::BinaryOps>(Opcode), Offset,
        B.CreateIntCast(Other, B.getInt32Ty(), HasOtherFields));
  }
};

} // namespace

static Value *lowWord(IRBuilder<> &B, Value *V) {
  return V->getType()->isPointerTy() ? B.CreatePtrToInt(V, B.getInt32Ty())
                                     : B.CreateZExtOrTrunc(V, B.getInt32Ty());
}

/// \p Address without the constants that are added last, which go to \p Fixed.
static Value *stripConstants(Value *Address, int64_t &Fixed) {
  Value *Rest = nullptr;
  for (const APInt *Step = nullptr;; Address = Rest)
    if (match(Address, m_AddLike(m_Value(Rest), m_APInt(Step))))
      Fixed += Step->sextOrTrunc(32).getSExtValue();
    else if (!match(Address,
                    m_CombineOr(m_Trunc(m_Value(Rest)), m_ZExt(m_Value(Rest)))))
      return Address;
}

static Value *offsetBy(IRBuilder<> &B, Value *Base, Value *Offset) {
  return B.CreatePtrAdd(Base, B.CreateSExt(Offset, B.getInt64Ty()));
}

SharedPlace emitSharedPlace(IRBuilder<> &B, Value *Address, bool IsInCluster) {
  Slice Parts(Address);
  SmallVector<Value *> Mappings = Parts.mappings();
  Type *Shared = B.getPtrTy(SharedSpace);
  if (!Parts.isOffsetPointer(Address) || Mappings.size() > 1 ||
      (!Mappings.empty() && Parts.chooses()))
    return {B.CreateIntToPtr(Address, Shared)};

  // With the constants apart, neighbouring accesses can share one test.
  int64_t Fixed = 0;
  Value *Rest = stripConstants(Address, Fixed);
  // Some kernels reach another block by setting the bits above these.
  constexpr unsigned BlockBits = 24;
  if (IsInCluster)
    Fixed = SignExtend64<BlockBits>(Fixed);
  Value *Start = exactPointer(Rest);
  if (!Start) {
    Value *Base = Parts.onlyVariable();
    Base = Base ? Base : Parts.emitBase(B, Address);
    // It wraps at 32 bits, as the address does.
    Value *Offset = B.CreateSub(lowWord(B, Rest), lowWord(B, Base));
    for (Value *Mapping : Mappings)
      Offset =
          B.CreateAdd(Offset, B.CreateSub(lowWord(B, mappedAddress(Mapping)),
                                          lowWord(B, Mapping)));
    Start = offsetBy(B, Base,
                     IsInCluster ? B.CreateTrunc(Offset, B.getIntNTy(BlockBits))
                                 : Offset);
  }
  return {
      B.CreatePtrAdd(B.CreateAddrSpaceCast(Start, Shared), B.getInt64(Fixed)),
      !Mappings.empty()};
}

Value *emitTileStart(IRBuilder<> &B, Value *Descriptor) {
  constexpr uint32_t Kept = (1 << DescribedBits) - 1;
  Value *Start =
      B.CreateAnd(B.CreateShl(lowWord(B, Descriptor), DescribedShift), Kept);
  Value *Base = Slice(Descriptor).onlyVariable();
  if (!Base)
    return B.CreateIntToPtr(Start, B.getPtrTy(SharedSpace));
  return offsetBy(B, Base,
                  B.CreateSub(Start, B.CreateAnd(lowWord(B, Base), Kept)));
}

std::optional<SharedOffset> emitSharedOffset(IRBuilder<> &B, Value *Address,
                                             bool IsDescriptor) {
  Slice Parts(Address);
  auto *Variable = cast_or_null<GlobalVariable>(Parts.onlyVariable());
  unsigned Shift = IsDescriptor ? DescribedShift : 0;
  if (!Variable || Log2(Variable->getAlign().valueOrOne()) < Shift)
    return std::nullopt;
  Rebaser Offsets{B, Parts, *Variable, IsDescriptor ? DescribedBits : 32};
  Value *Offset = Offsets.offsetOf(Address, Shift);
  if (Offsets.Fails)
    return std::nullopt;
  return SharedOffset{Variable, B.CreateShl(Offset, Shift)};
}

} // namespace cucheck

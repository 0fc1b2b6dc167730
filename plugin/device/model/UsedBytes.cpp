#include "device/model/UsedBytes.h"

#include "device/model/BoundsPlaceholders.h"
#include "device/model/ShadowPlaceholders.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

#include <numeric>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

/// These keep the time to compile in bounds.
static constexpr uint64_t MaxReadBytes = 512;
static constexpr size_t MaxHolders = 128;

/// 0 unless \p I is a load, a store, or a memcpy or memset of a fixed size.
static uint64_t fixedSizeOf(const Instruction &I) {
  if (isa<LoadInst, StoreInst>(I)) {
    TypeSize Size = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
    return Size.isFixed() ? Size.getFixedValue() : 0;
  }
  const auto *Fill = dyn_cast<MemIntrinsic>(&I);
  const auto *Length =
      Fill ? dyn_cast<ConstantInt>(Fill->getLength()) : nullptr;
  return Length ? Length->getZExtValue() : 0;
}

/// The parameter that receives \p U, if it is an argument of a known function.
static Argument *parameterFor(const Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() && !Callee->isInterposable() &&
                 U.getOperandNo() < Callee->arg_size()
             ? Callee->getArg(U.getOperandNo())
             : nullptr;
}

/// Whether \p V is a cast or a placeholder that yields its first operand.
static bool yieldsOperand(const Value &V) {
  return isa<AddrSpaceCastInst>(V) || asMember(V);
}

/// Adds what \p Step adds to its pointer.
static void addOffset(const GetElementPtrInst &Step, int64_t &Start,
                      uint64_t &Stride) {
  const DataLayout &Layout = Step.getDataLayout();
  unsigned Bits = Layout.getIndexTypeSizeInBits(Step.getType());
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Fixed(Bits, 0);
  if (!Step.collectOffset(Layout, Bits, Indices, Fixed))
    Stride = 1;
  Start += Fixed.getSExtValue();
  for (const auto &[Index, Scale] : Indices)
    Stride = std::gcd(Stride, Scale.abs().getZExtValue());
}

/// Where the part of an aggregate of type \p T at \p Indices starts.
static uint64_t offsetOfPart(Type *T, ArrayRef<unsigned> Indices,
                             const DataLayout &Layout) {
  Type *Int = Type::getInt32Ty(T->getContext());
  SmallVector<Value *> Path{ConstantInt::get(Int, 0)};
  for (unsigned Index : Indices)
    Path.push_back(ConstantInt::get(Int, Index));
  return Layout.getIndexedOffsetInType(T, Path);
}

std::optional<ByteRuns> UsedBytes::of(Instruction &Read, uint64_t Unit) {
  uint64_t Size = fixedSizeOf(Read);
  if (!isa<LoadInst, MemTransferInst>(Read) || Read.isVolatile() ||
      Read.isAtomic() || !Size || Size > MaxReadBytes)
    return std::nullopt;
  ByteRuns Runs;
  for (uint64_t Start = 0; Start < Size; Start += Unit) {
    uint64_t End = std::min(Start + Unit, Size);
    if (none_of(seq(Start, End),
                [&](uint64_t Byte) { return isUsed(Read, Byte); }))
      continue;
    if (Runs.empty() || Runs.back().Offset + Runs.back().Size != Start)
      Runs.push_back({Start, 0});
    Runs.back().Size += End - Start;
  }
  if (!Runs.empty() && Runs.front().Size == Size)
    return std::nullopt;
  return Runs;
}

bool UsedBytes::isUsed(Instruction &Read, uint64_t Byte) {
  Holders.clear();
  Holders.insert({&Read, Byte});
  for (size_t Next = 0; Next < Holders.size(); ++Next) {
    auto [Holder, At] = Holders[Next];
    auto *Copy = dyn_cast<MemTransferInst>(Holder);
    if (Next == MaxHolders ||
        (Copy && !followIntoMemory(*Copy, Copy->getRawDest(), At)))
      return true;
    for (Use &U : Holder->uses())
      if (!follow(U, At))
        return true;
  }
  return false;
}

bool UsedBytes::follow(Use &U, uint64_t Byte) {
  auto *I = cast<Instruction>(U.getUser());
  if (std::optional<ShadowPlaceholder> N = asShadowPlaceholder(*I))
    return N->What != ShadowEvent::Use && U.getOperandNo() != 1;
  if (Argument *Parameter = parameterFor(U)) {
    Holders.insert({Parameter, Byte});
    return !Parameter->hasByValAttr();
  }
  const DataLayout &Layout = I->getDataLayout();
  Type *From = U->getType(), *To = I->getType();
  auto SizeOf = [&](Type *T) -> uint64_t {
    return Layout.getTypeStoreSize(T).getKnownMinValue();
  };
  // The elements of a vector of i1, say, have no bytes of their own.
  for (Type *T : {From, To})
    if (T->isVectorTy() &&
        (T->isScalableTy() ||
         !Layout.typeSizeEqualsStoreSize(T->getScalarType())))
      return false;
  // A place outside the result means that the byte is dropped.
  auto GoesTo = [&](uint64_t Place) {
    if (Place < SizeOf(To))
      Holders.insert({I, Place});
    return true;
  };
  // For insertvalue and insertelement, whose part goes in at Start.
  auto Inserts = [&](uint64_t Start) {
    if (U.getOperandNo())
      return GoesTo(Start + Byte);
    return Byte - Start < SizeOf(I->getOperand(1)->getType()) || GoesTo(Byte);
  };
  const APInt *Mask = nullptr;
  uint64_t Number = 0;
  switch (I->getOpcode()) {
  case Instruction::Store:
    return !U.getOperandNo() && followIntoMemory(*I, I->getOperand(1), Byte);
  case Instruction::Ret:
    return followReturn(*I->getFunction(), Byte);
  case Instruction::Select:
    return U.getOperandNo() && GoesTo(Byte);
  case Instruction::And:
    if (From->isIntegerTy() && match(I->getOperand(1), m_APInt(Mask)) &&
        Mask->lshr(8 * Byte).countr_zero() >= 8)
      return true;
    [[fallthrough]];
  case Instruction::Or:
  case Instruction::PHI:
  case Instruction::Freeze:
  case Instruction::BitCast:
    return GoesTo(Byte);
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return !To->isVectorTy() && GoesTo(Byte);
  case Instruction::Shl:
  case Instruction::LShr:
    return !To->isVectorTy() &&
           match(I->getOperand(1), m_ConstantInt(Number)) && Number % 8 == 0 &&
           GoesTo(I->getOpcode() == Instruction::Shl ? Byte + Number / 8
                                                     : Byte - Number / 8);
  case Instruction::ExtractElement:
    return match(I->getOperand(1), m_ConstantInt(Number)) &&
           GoesTo(Byte - Number * SizeOf(To));
  case Instruction::InsertElement:
    return match(I->getOperand(2), m_ConstantInt(Number)) &&
           Inserts(Number * SizeOf(To->getScalarType()));
  case Instruction::ExtractValue:
    return GoesTo(Byte - offsetOfPart(From,
                                      cast<ExtractValueInst>(I)->getIndices(),
                                      Layout));
  case Instruction::InsertValue:
    return Inserts(
        offsetOfPart(To, cast<InsertValueInst>(I)->getIndices(), Layout));
  case Instruction::ShuffleVector: {
    uint64_t Width = SizeOf(To->getScalarType());
    int Lane = (U.getOperandNo() * SizeOf(From) + Byte) / Width;
    for (auto [Place, Taken] :
         enumerate(cast<ShuffleVectorInst>(I)->getShuffleMask()))
      if (Taken == Lane)
        GoesTo(Place * Width + Byte % Width);
    return true;
  }
  default:
    return false;
  }
}

bool UsedBytes::followReturn(Function &F, uint64_t Byte) {
  return (SeesAllCalls || F.isDiscardableIfUnused()) &&
         all_of(F.uses(), [&](Use &U) {
           auto *Call = dyn_cast<CallBase>(U.getUser());
           if (!Call || !Call->isCallee(&U) || Call->getCalledFunction() != &F)
             return false;
           Holders.insert({Call, Byte});
           return true;
         });
}

bool UsedBytes::followIntoMemory(Instruction &Write, Value *Pointer,
                                 uint64_t Byte) {
  Offset At{static_cast<int64_t>(Byte)};
  for (size_t Steps = 0; Steps < MaxHolders; ++Steps) {
    if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
      addOffset(*Step, At.Start, At.Stride);
    else if (!yieldsOperand(*Pointer))
      break;
    Pointer = cast<User>(Pointer)->getOperand(0);
  }
  if (!isa<AllocaInst>(Pointer))
    return false;
  const LocalVariable &Variable = accessesOf(*Pointer);
  if (Variable.Escapes)
    return false;
  for (const LocalAccess &Read : Variable.Reads) {
    auto Stride = static_cast<int64_t>(std::gcd(At.Stride, Read.At.Stride));
    int64_t First = At.Start - Read.At.Start;
    if (Stride)
      First = (First % Stride + Stride) % Stride;
    if (static_cast<uint64_t>(First) >= Read.Size ||
        isOverwritten(Variable, At, Write, *Read.I))
      continue;
    for (uint64_t Place = First; Place < Read.Size;
         Place += Stride ? Stride : Read.Size)
      Holders.insert({Read.I, Place});
  }
  return true;
}

/// Whether \p Byte, which \p Write sets, is always set again before \p Read.
bool UsedBytes::isOverwritten(const LocalVariable &Variable, Offset Byte,
                              Instruction &Write, Instruction &Read) {
  Function *F = Write.getFunction();
  if (Byte.Stride || Read.getFunction() != F)
    return false;
  return any_of(Variable.Writes, [&](const LocalAccess &Later) {
    if (Later.I == &Write || Later.I == &Read || Later.At.Stride ||
        Later.I->getFunction() != F ||
        static_cast<uint64_t>(Byte.Start - Later.At.Start) >= Later.Size)
      return false;
    const DominatorTree &Tree = Dominators.try_emplace(F, *F).first->second;
    return Tree.dominates(&Write, Later.I) && Tree.dominates(Later.I, &Read);
  });
}

const UsedBytes::LocalVariable &UsedBytes::accessesOf(Value &Variable) {
  auto [Entry, IsNew] = Variables.try_emplace(&Variable);
  LocalVariable &Found = Entry->second;
  if (!IsNew)
    return Found;
  SmallSetVector<std::tuple<Value *, int64_t, uint64_t>, 16> Pointers;
  Pointers.insert({&Variable, 0, 0});
  for (size_t Next = 0; Next < Pointers.size() && !Found.Escapes; ++Next) {
    auto [Pointer, Start, Stride] = Pointers[Next];
    Found.Escapes = Next == MaxHolders * 8;
    for (Use &U : Pointer->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      Offset At{Start, Stride};
      uint64_t Size = fixedSizeOf(*I);
      if (auto *Step = dyn_cast<GetElementPtrInst>(I)) {
        addOffset(*Step, At.Start, At.Stride);
        Pointers.insert({I, At.Start, At.Stride});
      } else if (yieldsOperand(*I)) {
        Pointers.insert({I, Start, Stride});
      } else if (Argument *Parameter = parameterFor(U)) {
        Pointers.insert({Parameter, Start, Stride});
      } else if (Size && (isa<LoadInst>(I) ||
                          (isa<MemTransferInst>(I) && U.getOperandNo()))) {
        Found.Reads.push_back({I, At, Size});
      } else if (Size && (!isa<StoreInst>(I) || U.getOperandNo())) {
        Found.Writes.push_back({I, At, Size});
      } else {
        Found.Escapes |= !I->isLifetimeStartOrEnd() && !asShadowPlaceholder(*I);
      }
    }
  }
  return Found;
}

} // namespace cucheck

#include "device/model/Accesses.h"

#include "device/model/SharedAddresses.h"
#include "device/model/Target.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cucheck {

Value *emitResized(IRBuilder<> &B, Value *V, unsigned Bits) {
  return B.CreateIntCast(V, B.getIntNTy(Bits), isa<Constant>(V));
}

Value *emitPredicate(IRBuilder<> &B, const MemoryOperand::Predicate &Test) {
  Value *Left = emitResized(B, Test.Left, Test.Bits);
  Value *Holds =
      B.CreateICmp(Test.Holds, Left, emitResized(B, Test.Right, Test.Bits));
  return Test.IsNegated ? B.CreateNot(Holds) : Holds;
}

/// From the first byte of a tile of wgmma to its last. It is made of chunks of
/// 16 bytes. A swizzle exchanges them only within a row of 128 bytes.
static Value *emitExtent(IRBuilder<> &B, Value *Descriptor,
                         const MemoryOperand::Tile &Shape) {
  KnownBits Known =
      computeKnownBits(Descriptor, B.GetInsertBlock()->getDataLayout());
  auto Field = [&](unsigned Shift, uint64_t Mask) {
    // The fields are mostly constants, beside a start that is not.
    return (~(Known.Zero | Known.One).getZExtValue() >> Shift & Mask)
               ? B.CreateAnd(B.CreateLShr(Descriptor, Shift), Mask)
               : B.getInt64(Known.One.getZExtValue() >> Shift & Mask);
  };
  auto Chunks = [&](Value *Step, uint64_t Steps, Value *Others) {
    return B.CreateAdd(B.CreateMul(Step, B.getInt64(Steps)), Others);
  };
  Value *Leading = Field(16, 0x3fff), *Stride = Field(32, 0x3fff);
  Value *Swizzle = Field(62, 3);
  uint64_t Groups = Shape.Rows / 8 - 1;
  Value *Extent = Chunks(Stride, Groups, B.CreateAdd(Leading, B.getInt64(8)));
  for (uint64_t Mode : {1, 2, 3}) {
    uint64_t Width = 16 >> Mode;
    Value *Own =
        Shape.IsTransposed
            ? Chunks(Leading, Groups / Width,
                     B.CreateAdd(Stride,
                                 B.getInt64(7 * Width + Groups % Width + 1)))
            : Chunks(Stride, Groups, B.getInt64(7 * Width + 2));
    Value *Applies = B.CreateICmpEQ(Swizzle, B.getInt64(Mode));
    Extent = Applies == B.getTrue()    ? Own
             : Applies == B.getFalse() ? Extent
                                       : B.CreateSelect(Applies, Own, Extent);
  }
  return B.CreateShl(Extent, 4);
}

/// Inline PTX gives an address as an integer or a pointer, plus a constant.
static void resolveAssemblyOperand(IRBuilder<> &B, MemoryOperand &Given) {
  Value *Happens = Given.Guard ? emitPredicate(B, *Given.Guard) : nullptr;
  if (Given.Lanes < 32) {
    Value *Counts = B.CreateICmpULT(
        B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}),
        B.getInt32(Given.Lanes));
    Happens = Happens ? B.CreateAnd(Happens, Counts) : Counts;
  }
  if (Given.Described) {
    Value *Descriptor = emitResized(B, Given.Address, 64);
    Given.Size = emitExtent(B, Descriptor, *Given.Described);
    Given.Address = emitTileStart(B, Descriptor);
  }
  Given.Size = emitResized(B, Given.Size, 64);
  if (Given.Address->getType()->isIntegerTy() && Given.Space == SharedSpace) {
    SharedPlace Place = emitSharedPlace(B, Given.Address, Given.IsInCluster);
    Given.Address = Place.Pointer;
    Given.IsMapped |= Place.IsMapped;
  } else if (Given.Address->getType()->isIntegerTy()) {
    Given.Address = B.CreateIntToPtr(Given.Address, B.getPtrTy(Given.Space));
  }
  Given.Address = B.CreatePtrAdd(Given.Address, B.getInt64(Given.Offset));
  if (Happens)
    Given.Size = B.CreateSelect(Happens, Given.Size, B.getInt64(0));
}

/// From the first byte of the matrix to its last.
static Value *emitExtent(IRBuilder<> &B, const MemoryOperand::Matrix &Shape) {
  Value *Stride = B.CreateZExt(Shape.Stride, B.getInt64Ty());
  Value *Elements = B.CreateAdd(B.CreateMul(Stride, B.getInt64(Shape.Rows - 1)),
                                B.getInt64(Shape.Width));
  return B.CreateLShr(B.CreateMul(Elements, B.getInt64(Shape.Bits)), 3);
}

void addAccesses(Instruction &I, SmallVectorImpl<Access> &Found) {
  for (MemoryOperand &Given : effectsOf(I).Accesses) {
    IRBuilder<> B(&I);
    if (Given.Shape)
      Given.Size = emitExtent(B, *Given.Shape);
    else if (isPtx(I) && !isa<IntrinsicInst>(I))
      resolveAssemblyOperand(B, Given);
    Found.push_back({&I, Given.Address, Given.Size, Given.Alignment,
                     Given.Flags, Given.Alignment,
                     Given.Shape || Given.Described, Given.IsMapped, Given.Role,
                     Given.Map});
  }
}

/// The pointer whose lowest bit or two were cleared to give \p Word, or null.
static Value *beforeRounding(Value *Word) {
  Value *Byte = nullptr;
  auto Keeps = m_CheckedInt([](const APInt &Mask) { return (~Mask).ule(3); });
  auto Low = m_And(m_PtrToInt(m_Deferred(Byte)),
                   m_CheckedInt([](const APInt &Mask) { return Mask.ule(3); }));
  auto Address = m_PtrToInt(m_Value(Byte));
  return match(Word, m_IntToPtr(m_And(Address, Keeps))) ||
                 match(Word, m_IntToPtr(m_Sub(Address, Low))) ||
                 match(Word, m_PtrAdd(m_Value(Byte), m_Neg(Low))) ||
                 match(Word,
                       m_Intrinsic<Intrinsic::ptrmask>(m_Value(Byte), Keeps))
             ? Byte
             : nullptr;
}

/// An atomic operation on a byte or two works on the word around them. What has
/// to be in bounds is the pointer that was rounded down.
static void narrowToByte(Access &A) {
  auto *Size = dyn_cast<ConstantInt>(A.Size);
  if (!Size || !Size->equalsInt(4) || A.Role != AccessRole::Plain ||
      A.Flags == abi::Writes)
    return;
  if (Value *Byte = beforeRounding(A.Pointer->stripPointerCasts()))
    A = {A.I, Byte, ConstantInt::get(Size->getType(), 1), Align(), A.Flags};
}

/// The IR's alignment is a promise, which matters only as far as the backend
/// builds on it: for the access itself, and for the neighbours that it may join
/// into one vector instruction, as it does the members of a float4.
static void lowerAlignments(MutableArrayRef<Access> Block) {
  using Key = std::pair<const Value *, int32_t>;
  DenseMap<Key, SmallVector<std::pair<int64_t, int64_t>>> Ranges;
  SmallVector<std::pair<Key, int64_t>> Places;
  for (const Access &A : Block) {
    const DataLayout &Layout = A.I->getDataLayout();
    APInt Offset(Layout.getIndexTypeSizeInBits(A.Pointer->getType()), 0);
    Key Group{
        A.Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, true),
        A.Flags};
    int64_t Start = Offset.getSExtValue();
    auto *Size = dyn_cast<ConstantInt>(A.Size);
    Ranges[Group].emplace_back(Start,
                               Start + (Size ? Size->getLimitedValue(16) : 1));
    Places.emplace_back(Group, Start);
  }
  for (auto [A, Place] : zip(Block, Places)) {
    auto [Group, Start] = Place;
    auto Promised = static_cast<int64_t>(A.Promised.value());
    int64_t Span = 1;
    for (auto [Begin, End] : Ranges[Group])
      if (Begin >= Start && Begin < Start + Promised)
        Span = std::max(Span, End - Start);
    A.Alignment = Align(std::min<uint64_t>(Promised, PowerOf2Ceil(Span)));
  }
}

SmallVector<Value *, 4> storedOperands(Instruction &I) {
  if (isa<StoreInst>(I))
    return {I.getOperand(0)};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {I.getOperand(I.getNumOperands() - 1)};
  SmallVector<Value *, 4> Stored;
  Effects Does = isPtx(I) ? effectsOf(I) : Effects();
  if (Does.Accesses.size() != 1 || !(Does.Accesses[0].Flags & abi::Writes) ||
      Does.Accesses[0].Role != AccessRole::Plain)
    return Stored;
  const MemoryOperand &To = Does.Accesses[0];
  for (Value *Each : cast<CallBase>(I).args())
    if (Each != To.Address && !(To.Guard && Each == To.Guard->Left))
      Stored.push_back(Each);
  return Stored;
}

FunctionAccesses findAccesses(Function &F) {
  FunctionAccesses Found;
  for (BasicBlock &Block : F) {
    size_t First = Found.Known.size();
    for (Instruction &I : Block)
      addPlainAccesses(I, Found.Known);
    lowerAlignments(MutableArrayRef(Found.Known).drop_front(First));
    for (Instruction &I : Block)
      if (isPtx(I)) {
        addAccesses(I, Found.Known);
        if (effectsOf(I).IsOpaque)
          Found.Opaque.push_back(&I);
      }
  }
  for_each(Found.Known, narrowToByte);
  return Found;
}

} // namespace cucheck

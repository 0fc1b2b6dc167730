#include "device/shadow/InitNotes.h"

#include "device/Accesses.h"
#include "device/shadow/Notes.h"
#include "device/shadow/Values.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

static constexpr uint64_t MaxSplitPieces = 32;

static void splitCopy(MemTransferInst &Copy) {
  constexpr uint64_t Widest = 16;
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (!Length || !(spacesOf(Copy.getRawDest()).hasShadow() ||
                   spacesOf(Copy.getRawSource()).hasShadow()))
    return;
  uint64_t Size = Length->getZExtValue();
  Align Unit = commonAlignment(std::min(Copy.getDestAlign().valueOrOne(),
                                        Copy.getSourceAlign().valueOrOne()),
                               MinAlign(Size, Widest));
  if (Size / Unit.value() > MaxSplitPieces)
    return;
  IRBuilder<> B(&Copy);
  Type *T = B.getIntNTy(8 * Unit.value());
  if (Unit == Widest)
    T = FixedVectorType::get(B.getInt32Ty(), Widest / 4);
  auto At = [&](Value *Start, uint64_t Number) {
    return B.CreateConstGEP1_64(T, Start, Number);
  };
  SmallVector<Value *> Pieces;
  for (uint64_t I = 0; I < Size / Unit.value(); ++I)
    Pieces.push_back(B.CreateAlignedLoad(T, At(Copy.getRawSource(), I), Unit,
                                         Copy.isVolatile()));
  for (auto [I, Piece] : enumerate(Pieces))
    B.CreateAlignedStore(Piece, At(Copy.getRawDest(), I), Unit,
                         Copy.isVolatile());
  Copy.eraseFromParent();
}

void splitCopies(Function &F, Authors &Who) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Copy = dyn_cast<MemTransferInst>(&I);
        Copy && Who.of(I) == Author::User)
      splitCopy(*Copy);
}

/// False if the value is not one that can be taken apart.
static bool noteStore(IRBuilder<> &B, StoreInst &Store, uint8_t Flags,
                      ValueShadows &Values) {
  Value *Bits = bitsOf(B, Store.getValueOperand());
  uint64_t Size = Bits ? Bits->getType()->getIntegerBitWidth() / 8 : 0;
  uint64_t Unit = MinAlign(MinAlign(Size, Store.getAlign().value()), 4);
  if (!Bits || Size / Unit > MaxSplitPieces)
    return false;
  Value *Shadow = bitsOf(B, Values.shadowOf(Store.getValueOperand()));
  for (uint64_t Done = 0; Done < Size; Done += Unit) {
    auto Part = [&](Value *Whole) {
      return B.CreateTrunc(Done ? B.CreateLShr(Whole, 8 * Done) : Whole,
                           B.getIntNTy(8 * Unit));
    };
    Value *Pointer = Store.getPointerOperand();
    Note{Note::Kind::Store,
         Part(Bits),
         Done ? B.CreatePtrAdd(Pointer, B.getInt64(Done)) : Pointer,
         Part(Shadow),
         0,
         Flags}
        .emit(B);
  }
  return true;
}

static bool computesWithMemory(const Access &A) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(A.I))
    return Update->getOperation() != AtomicRMWInst::Xchg;
  const auto *Call = dyn_cast<CallBase>(A.I);
  if (!Call || A.Flags != Updates)
    return A.Flags == Updates;
  StringRef Name =
      Call->isInlineAsm()
          ? cast<InlineAsm>(Call->getCalledOperand())->getAsmString()
          : Call->getCalledFunction()->getName();
  return !Name.contains("exch") && !Name.contains("mbarrier");
}

void addInitNotes(Function &F, Authors &Who, const Exemptions &Exempt) {
  auto IsWanted = [&](const Instruction &I) {
    return Who.of(I) == Author::User && !Exempt.cover(I);
  };
  SmallVector<Access, 0> Accesses = findAccesses(F).Known;
  ValueShadows Values(F, Accesses, IsWanted);
  for (const Access &A : Accesses) {
    if (!(A.Flags & abi::Writes) || !spacesOf(A.Pointer).hasShadow())
      continue;
    IRBuilder<> B(A.I);
    bool IsUsers = IsWanted(*A.I);
    uint8_t Flags = IsUsers ? 0 : Note::IsLibrary;
    if (auto *Store = dyn_cast<StoreInst>(A.I);
        Store && noteStore(B, *Store, Flags, Values))
      continue;
    Note N{Note::Kind::Written,
           B.CreateZExt(A.Size, B.getInt64Ty()),
           A.Pointer,
           nullptr,
           0,
           Flags};
    if (IsUsers && computesWithMemory(A))
      N.What = Note::Kind::Update;
    if (auto *Copy = dyn_cast<MemTransferInst>(A.I);
        IsUsers && Copy && spacesOf(Copy->getRawSource()).hasShadow()) {
      N.What = Note::Kind::Copy;
      N.Extra = Copy->getRawSource();
    }
    N.emit(B);
  }
}

} // namespace cucheck

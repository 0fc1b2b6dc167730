#include "device/checks/init/Placement.h"

#include "device/checks/init/Values.h"
#include "device/model/Accesses.h"
#include "device/model/Moves.h"
#include "device/model/Roots.h"
#include "device/model/ShadowPlaceholders.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

static constexpr uint64_t MaxSplitPieces = 32;

/// False if the value is not one that can be taken apart.
static bool markStore(IRBuilder<> &B, StoreInst &Store, uint8_t Flags,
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
    ShadowPlaceholder{ShadowEvent::Store,
                      Part(Bits),
                      Done ? B.CreatePtrAdd(Pointer, B.getInt64(Done))
                           : Pointer,
                      Part(Shadow),
                      0,
                      Flags}
        .emit(B);
  }
  return true;
}

static bool computesWithMemory(const Access &A) {
  Effects Does = effectsOf(*A.I);
  return A.Flags == Updates && !Does.Exchanges && !Does.UsesMbarrier;
}

void addInitPlaceholders(Function &F, const SourceFacts &Facts,
                         const Exemptions &Exempt) {
  auto IsWanted = [&](const Instruction &I) {
    return authorOf(I, Facts) == Author::User && !Exempt.cover(I);
  };
  SmallVector<Access, 0> Accesses = findAccesses(F).Known;
  ValueShadows Values(F, Accesses, IsWanted, Facts);
  for (const Access &A : Accesses) {
    if (!(A.Flags & abi::Writes) || !spacesOf(A.Pointer).hasShadow())
      continue;
    IRBuilder<> B(A.I);
    bool IsUsers = IsWanted(*A.I);
    uint8_t Flags = IsUsers ? 0 : ShadowPlaceholder::IsLibrary;
    if (auto *Store = dyn_cast<StoreInst>(A.I);
        Store && markStore(B, *Store, Flags, Values))
      continue;
    ShadowPlaceholder N{ShadowEvent::Written,
                        B.CreateZExt(A.Size, B.getInt64Ty()),
                        A.Pointer,
                        nullptr,
                        0,
                        Flags};
    if (IsUsers && computesWithMemory(A))
      N.What = ShadowEvent::Update;
    if (auto *Copy = dyn_cast<MemTransferInst>(A.I);
        IsUsers && Copy && spacesOf(Copy->getRawSource()).hasShadow()) {
      N.What = ShadowEvent::Copy;
      N.Extra = Copy->getRawSource();
    }
    N.emit(B);
  }
}

} // namespace cucheck

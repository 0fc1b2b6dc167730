// Clang's __vsubss4, __vcmpne4 and their kin are PTX's video instructions. The
// GPU lacks most of those, and ptxas works on one byte after another, in up to
// 50 instructions. Like nvcc, this works on all parts of a word at once.

#include "dialect/Dialect.h"

#include "ptx/Parser.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {
namespace {

/// Arithmetic on words of two halves or four bytes. A test's result for a part
/// is in that part's top bit, and its other bits mean nothing.
class PackedWords {
public:
  PackedWords(IRBuilder<> &B, unsigned NumParts, bool IsSigned)
      : B(B), Bits(32 / NumParts), IsSigned(IsSigned),
        Bottoms(UINT32_MAX / maskTrailingOnes<uint32_t>(Bits)),
        Tops(Bottoms << (Bits - 1)) {}

  Value *isLess(Value *X, Value *Y) const {
    Value *Borrows = B.CreateNot(differenceBelowTops(X, Y));
    return blend(B.CreateXor(X, Y), IsSigned ? X : Y, Borrows);
  }

  Value *differs(Value *X, Value *Y) const {
    Value *Apart = B.CreateXor(X, Y);
    return B.CreateOr(Apart, sumBelowTops(Apart, B.getInt32(~Tops)));
  }

  /// 1 in each part for which \p Test holds, and 0 in the others.
  Value *asNumbers(Value *Test) const {
    return B.CreateAnd(B.CreateLShr(Test, Bits - 1), Bottoms);
  }

  Value *select(Value *Test, Value *Yes, Value *No) const {
    // These selectors fill each byte with the sign of its part.
    Value *Selector = B.getInt32(Bits == 8 ? 0xba98 : 0xbb99);
    return blend(B.CreateIntrinsic(Intrinsic::nvvm_prmt,
                                   {Test, B.getInt32(0), Selector}),
                 Yes, No);
  }

  Value *saturatedSum(Value *X, Value *Y) const {
    Value *Apart = B.CreateXor(X, Y);
    Value *Sum = B.CreateXor(sumBelowTops(X, Y), B.CreateAnd(Apart, Tops));
    if (!IsSigned)
      return select(blend(Apart, B.CreateNot(Sum), X), B.getInt32(~0U), Sum);
    return select(B.CreateAnd(B.CreateNot(Apart), B.CreateXor(X, Sum)),
                  limitWithSignOf(X), Sum);
  }

  Value *saturatedDifference(Value *X, Value *Y) const {
    Value *Wrapped = difference(X, Y);
    if (!IsSigned)
      return select(isLess(X, Y), B.getInt32(0), Wrapped);
    return select(B.CreateAnd(B.CreateXor(X, Y), B.CreateXor(X, Wrapped)),
                  limitWithSignOf(X), Wrapped);
  }

  Value *distance(Value *X, Value *Y, bool Saturates) const {
    Value *IsLess = isLess(X, Y);
    // No part borrows from the next, once the signs are out of the way.
    Value *Distance = B.CreateSub(asUnsigned(select(IsLess, Y, X)),
                                  asUnsigned(select(IsLess, X, Y)));
    return Saturates && IsSigned ? select(Distance, B.getInt32(~Tops), Distance)
                                 : Distance;
  }

  /// It rounds away from 0.
  Value *average(Value *X, Value *Y) const {
    Value *Apart = B.CreateXor(X, Y);
    Value *Floor = B.CreateAdd(B.CreateAnd(asUnsigned(X), asUnsigned(Y)),
                               B.CreateLShr(B.CreateAnd(Apart, ~Bottoms), 1));
    Value *RoundsUp = IsSigned ? asNumbers(Floor) : B.getInt32(Bottoms);
    return asUnsigned(B.CreateAdd(Floor, B.CreateAnd(Apart, RoundsUp)));
  }

private:
  /// Keeps the order of the values. Done twice, it gives them back.
  Value *asUnsigned(Value *X) const {
    return IsSigned ? B.CreateXor(X, Tops) : X;
  }

  Value *blend(Value *Mask, Value *Set, Value *Clear) const {
    return B.CreateXor(Clear, B.CreateAnd(Mask, B.CreateXor(Set, Clear)));
  }

  /// The top bits are the carries.
  Value *sumBelowTops(Value *X, Value *Y) const {
    return B.CreateAdd(B.CreateAnd(X, ~Tops), B.CreateAnd(Y, ~Tops));
  }

  /// The top bits are set where nothing was borrowed.
  Value *differenceBelowTops(Value *X, Value *Y) const {
    return B.CreateSub(B.CreateOr(X, Tops), B.CreateAnd(Y, ~Tops));
  }

  Value *difference(Value *X, Value *Y) const {
    return B.CreateXor(differenceBelowTops(X, Y),
                       B.CreateAnd(B.CreateNot(B.CreateXor(X, Y)), Tops));
  }

  Value *limitWithSignOf(Value *X) const {
    return select(X, B.getInt32(Tops), B.getInt32(~Tops));
  }

  IRBuilder<> &B;
  unsigned Bits;
  bool IsSigned;
  uint32_t Bottoms, Tops;
};

} // namespace

static Value *emitComparison(const ptx::Statement &S, const PackedWords &Words,
                             IRBuilder<> &B, Value *X, Value *Y) {
  Value *Test = S.has({"eq", "ne"})   ? Words.differs(X, Y)
                : S.has({"lt", "ge"}) ? Words.isLess(X, Y)
                                      : Words.isLess(Y, X);
  return Words.asNumbers(S.has({"eq", "ge", "le"}) ? B.CreateNot(Test) : Test);
}

/// Null if ptxas does as well with \p S.
static Value *emitPacked(const ptx::Statement &S, IRBuilder<> &B, Value *X,
                         Value *Y) {
  bool IsSigned = S.has({"s32"}), Saturates = S.has({"sat"});
  PackedWords Words(B, S.Opcode.ends_with("2") ? 2 : 4, IsSigned);
  if (S.is({"vset2", "vset4"}) && S.has({"eq", "ne", "lt", "le", "gt", "ge"}))
    return emitComparison(S, Words, B, X, Y);
  if (S.is({"vmin2", "vmin4"}))
    return Words.select(Words.isLess(X, Y), X, Y);
  if (S.is({"vmax2", "vmax4"}))
    return Words.select(Words.isLess(X, Y), Y, X);
  if (S.is({"vavrg2", "vavrg4"}))
    return Words.average(X, Y);
  if (S.is({"vabsdiff2"}) || (S.is({"vabsdiff4"}) && IsSigned))
    return Words.distance(X, Y, Saturates);
  if (S.is({"vadd2", "vadd4"}) && Saturates)
    return Words.saturatedSum(X, Y);
  if (S.is({"vsub2", "vsub4"}) && Saturates)
    return Words.saturatedDifference(X, Y);
  return nullptr;
}

/// Whether \p S combines the like parts of two whole words of one type.
static bool isPartByPart(const ptx::Statement &S) {
  return S.Guard.empty() && !S.has({"add"}) &&
         S.has({"s32"}) != S.has({"u32"}) &&
         ArrayRef(S.Operands) == ArrayRef<StringRef>({"$0", "$1", "$2", "$3"});
}

void expandVideoInstructions(Module &Device) {
  for (Function &F : Device)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<CallInst>(&I);
      auto *Text =
          Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
      auto IsWord = [](Value *V) { return V->getType()->isIntegerTy(32); };
      if (!Text || Text->hasSideEffects() ||
          Text->getConstraintString() != "=r,r,r,r" || !IsWord(Call) ||
          !all_of(Call->args(), IsWord))
        continue;
      ptx::Program Code(Text->getAsmString());
      if (Code.Statements.size() != 1 || !isPartByPart(Code.Statements.front()))
        continue;
      IRBuilder<> B(Call);
      if (Value *Packed =
              emitPacked(Code.Statements.front(), B, Call->getArgOperand(0),
                         Call->getArgOperand(1))) {
        Call->replaceAllUsesWith(Packed);
        Call->eraseFromParent();
      }
    }
}

} // namespace cucheck

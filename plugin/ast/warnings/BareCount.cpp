// A number of elements where a number of bytes belongs: size-mismatch.
//
//   float host[n];
//   cudaMalloc(&device, n);
//   cudaMemcpy(device, host, n, kind);

#include "ast/warnings/Buffers.h"

using namespace clang;

namespace cucheck::warnings {

/// Whether nothing in \p Size suggests that it is in bytes already.
static bool hasNoUnit(const Product &Size, const Buffer &B, const Scope &In) {
  auto SuggestsBytes = [&](const Expr *Factor) {
    return In.Values.amount(Factor) == B.ElementSize ||
           StringRef(spelling(*Factor, In.Context))
               .contains_insensitive("byte");
  };
  return Size.Sizeofs.empty() && !Size.IsRescaled && Size.Constant != 0 &&
         none_of(Size.Factors, SuggestsBytes);
}

/// Whether \p Size is the size() of a container of \p B's elements.
static bool isContainerSize(const Product &Size, const Buffer &B,
                            const Scope &In) {
  if (Size.Factors.size() != 1)
    return false;
  const Expr *Factor = Size.Factors.front();
  if (const Expr *Value = In.Values.definitionOf(Factor))
    Factor = Value->IgnoreParenCasts();
  const auto *Call = dyn_cast<CXXMemberCallExpr>(Factor);
  if (!Call || libraryCallee(*Call) != "size")
    return false;
  QualType Element = containerElement(*Call->getImplicitObjectArgument());
  return !Element.isNull() &&
         In.Context.hasSameUnqualifiedType(Element, B.Element);
}

/// Whether \p Size is the number of elements in \p B.
static bool isLengthOf(const Product &Size, const Buffer &B, const Scope &In) {
  // A whole number of elements, in bytes, may equal the length by chance.
  constexpr uint64_t WidestVector = 16;
  bool IsSmallLiteral =
      Size.Constant <= WidestVector &&
      all_of(Size.Factors, [](const Expr *Factor) {
        return isa<IntegerLiteral>(Factor) && Factor->getBeginLoc().isFileID();
      });
  auto Matches = [&](const Product &Length, uint64_t Scale) {
    return Length.equals(Size, Scale) &&
           (Size.Constant % B.ElementSize != 0 ||
            (!IsSmallLiteral && areEqualByDesign(Size, Length, In)));
  };
  if (B.Bytes && B.IsSizedByType && B.Memory.AtStart)
    return Matches(*B.Bytes, B.ElementSize);
  if (const auto *Member = dyn_cast<MemberExpr>(B.Pointer))
    if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
      if (Field->getType()->isConstantArrayType())
        return Matches(lengthOf(*Field, In.Values), 1);
  // A vector that was made with this length.
  const Expr *Made = B.Memory.Owner ? B.Memory.Owner->getInit() : nullptr;
  const auto *Construction =
      Made ? dyn_cast<CXXConstructExpr>(Made->IgnoreImplicit()) : nullptr;
  return Construction && Construction->getNumArgs() > 0 &&
         Construction->getArg(0)->getType()->isIntegerType() &&
         Matches(factorize(*Construction->getArg(0), In.Values), 1);
}

static void reportCount(const ApiCall &Call, const Buffer &B, const Scope &In) {
  std::string Right = elementSizeof(B, In);
  Finding Found(Kind::SizeMismatch, *Call.Node, *Call.Size,
                Call.Name +
                    " takes a size in bytes, but is given a number of " +
                    quote(B.Element, In.Context) + " elements",
                "multiply it by " + Right);
  const Expr *Size = Call.Size->IgnoreImpCasts();
  const auto *Binary = dyn_cast<BinaryOperator>(Size);
  if (std::string Text = spelling(*Size, In.Context); !Text.empty()) {
    if ((Binary && !Binary->isMultiplicativeOp()) ||
        isa<AbstractConditionalOperator>(Size))
      Text = "(" + Text + ")";
    Found.fix(Size->getSourceRange(), Text + " * " + Right);
  }
  In.Out.report(Found);
}

/// Blames the allocation of \p B if its size has no unit, and is \p Size
/// divided by \p Scale.
static bool blameAllocation(const Buffer &B, const Product &Size,
                            uint64_t Scale, const Scope &In) {
  std::optional<ApiCall> Allocation =
      B.Memory.Allocation ? ApiCall::match(*B.Memory.Allocation) : std::nullopt;
  if (!Allocation || !B.Bytes || !hasNoUnit(*B.Bytes, B, In) ||
      !Size.equals(*B.Bytes, Scale) || !areEqualByDesign(Size, *B.Bytes, In))
    return false;
  Buffer Allocated = buffersOf(*Allocation, In).front();
  if (Allocated.Element != B.Element)
    return false;
  reportCount(*Allocation, Allocated, In);
  return true;
}

bool checkBareCount(const ApiCall &Call, const Scope &In) {
  if (!Call.Size || Call.IsPitched)
    return false;
  Product Size = factorize(*Call.Size, In.Values);
  SmallVector<Buffer, 2> Buffers = buffersOf(Call, In);
  if (any_of(Buffers, [](const Buffer &B) { return B.ElementSize <= 1; }))
    return false;
  if (!Size.Sizeofs.empty())
    return any_of(Buffers, [&](const Buffer &B) {
      return blameAllocation(B, Size, B.ElementSize, In);
    });

  // The size may be right for one end, or for a chunk of it, and the other's
  // length a coincidence.
  if (any_of(Buffers, [&](const Buffer &B) {
        return !hasNoUnit(Size, B, In) ||
               (isa<BinaryOperator>(B.Pointer) &&
                Size.Constant % B.ElementSize == 0) ||
               (B.Bytes && B.IsSizedByType && Size.equals(*B.Bytes));
      }))
    return false;
  const Buffer *Counted = find_if(Buffers, [&](const Buffer &B) {
    return isContainerSize(Size, B, In) || isLengthOf(Size, B, In);
  });
  if (Counted == Buffers.end())
    return false;
  for (const Buffer &B : Buffers)
    blameAllocation(B, Size, 1, In);
  reportCount(Call, *Counted, In);
  return true;
}

} // namespace cucheck::warnings

// A size that is the sizeof of the wrong thing: size-mismatch.
//
//   cudaMemcpy(device, host, sizeof(host), kind);    with `float *host`
//   cudaMalloc(&table, n * sizeof(float));           with `float **table`

#include "ast/warnings/Buffers.h"

using namespace clang;

namespace cucheck::warnings {

/// Whether \p Measured is the type of a pointer to \p B's own elements.
static bool isPointerTo(QualType Measured, const Buffer &B, const Scope &In) {
  return Measured->isPointerType() &&
         In.Context.hasSameUnqualifiedType(
             In.Context.getBaseElementType(Measured->getPointeeType()),
             B.Element);
}

/// Whether the function views elements of type \p Element as \p Other.
static bool isViewedAs(QualType Element, QualType Other, const Scope &In) {
  auto PointsTo = [&](const Expr *Pointer, QualType Type) {
    QualType Pointee(Pointer->getType()->getPointeeOrArrayElementType(), 0);
    return In.Context.hasSameUnqualifiedType(Pointee, Type);
  };
  return anyNode(In.Function.getBody(), [&](const Stmt &S) {
    const auto *Cast = dyn_cast<ExplicitCastExpr>(&S);
    if (!Cast || !Cast->getType()->isPointerType())
      return false;
    const Expr *Source = stripPointerCasts(Cast);
    // The usual `(void **)&pointer` is no view of the elements.
    if (const Expr *Object = addressedBy(Source); Object && variableOf(Object))
      return false;
    return (PointsTo(Cast, Other) && PointsTo(Source, Element)) ||
           (PointsTo(Cast, Element) && PointsTo(Source, Other));
  });
}

/// The buffer that `sizeof(pointer)` was meant to measure, or null.
static const Buffer *measuresPointer(const Product &Size,
                                     ArrayRef<Buffer> Buffers,
                                     const Scope &In) {
  QualType Measured = Size.Sizeofs.front()->getTypeOfArgument();
  uint64_t PointerSize = bytesIn(Measured, In.Context);
  const Buffer *Meant = find_if(
      Buffers, [&](const Buffer &B) { return isPointerTo(Measured, B, In); });
  if (Meant == Buffers.end())
    return nullptr;
  auto IsLarger = [&](const Buffer &B) {
    return B.Bytes && B.Memory.AtStart &&
           (!B.Bytes->Unknowns.empty() || B.Bytes->Constant > PointerSize);
  };
  for (const Buffer &B : Buffers) {
    // The pointer itself may be what is moved, into a table or as raw bytes.
    if (B.Element != Meant->Element)
      return nullptr;
    // Bytes may hold pointers, and for elements as wide the size is right.
    if ((B.ElementSize <= 1 || B.ElementSize == PointerSize) &&
        (!Size.Factors.empty() || Size.Sizeofs.front()->isArgumentType() ||
         none_of(Buffers, IsLarger)))
      return nullptr;
  }
  return isViewedAs(Meant->Element, Measured, In) ? nullptr : Meant;
}

/// The buffer whose elements are not what the sizeof measures, or null.
static const Buffer *measuresOtherType(const ApiCall &Call, const Product &Size,
                                       ArrayRef<Buffer> Buffers,
                                       const Scope &In) {
  QualType Measured = Size.Sizeofs.front()->getTypeOfArgument();
  uint64_t Unit = bytesIn(Measured, In.Context);
  const Buffer &First = Buffers.front();
  if (!Unit || Size.IsRescaled || any_of(Buffers, [&](const Buffer &B) {
        return B.ElementSize <= 1 || B.ElementSize == Unit ||
               B.Element != First.Element;
      }))
    return nullptr;

  // As in `2 * n * sizeof(float)` for doubles, or `3 * n` for a float3.
  auto MakesUpElement = [&](const Expr *Factor) {
    std::optional<uint64_t> Value = In.Values.amount(Factor);
    return Value && *Value * Unit == First.ElementSize;
  };
  auto IsWhole = [&](const Buffer &B) {
    return B.Bytes && B.IsSizedByType && B.Bytes->Sizeofs.empty() &&
           Size.equals(*B.Bytes);
  };
  if (any_of(Size.Factors, MakesUpElement) || any_of(Buffers, IsWhole) ||
      isViewedAs(First.Element, Measured, In))
    return nullptr;

  // Bytes, vectors and structs are honest units for numbers, and the other way
  // round, unless the count is that of the buffer's own elements.
  auto HasSameCount = [&](const Buffer &B) {
    return B.Bytes && B.IsSizedByType && B.Memory.AtStart &&
           !Size.Factors.empty() && B.Bytes->Unknowns == Size.Unknowns &&
           B.Bytes->Constant == Size.Constant / Unit * B.ElementSize &&
           areEqualByDesign(Size, *B.Bytes, In);
  };
  bool IsTable = First.Element->isPointerType() &&
                 In.Context.hasSameUnqualifiedType(
                     First.Element->getPointeeType(), Measured);
  // Unsigned words often hold packed data, and a workspace may be allocated
  // for the widest type that it will hold.
  bool MayBePacked = First.Element->isUnsignedIntegerType() &&
                     (Unit < 4 || !Measured->isIntegerType());
  bool HasRoomToSpare = Call.Out && Unit > First.ElementSize;
  bool AreScalars = First.Element->isScalarType() && Measured->isScalarType() &&
                    Unit > 1 && !MayBePacked && !HasRoomToSpare;
  return IsTable || AreScalars || any_of(Buffers, HasSameCount) ? &First
                                                                : nullptr;
}

bool checkSizeof(const ApiCall &Call, const Scope &In) {
  if (!Call.Size)
    return false;
  Product Size = factorize(*Call.Size, In.Values);
  SmallVector<Buffer, 2> Buffers = buffersOf(Call, In);
  if (Size.Sizeofs.size() != 1 || Size.Constant == 0 || Buffers.empty())
    return false;
  const UnaryExprOrTypeTraitExpr &Sizeof = *Size.Sizeofs.front();
  const Buffer *Pointed = measuresPointer(Size, Buffers, In);
  const Buffer *Meant =
      Pointed ? Pointed : measuresOtherType(Call, Size, Buffers, In);
  if (!Meant)
    return false;

  std::string Name = quote(*Meant->Pointer, In.Context);
  std::string Right = elementSizeof(*Meant, In);
  QualType Measured = Sizeof.getTypeOfArgument();
  bool LacksCount =
      Pointed && Size.Factors.empty() && !Meant->Element->isRecordType();
  Finding Found(Kind::SizeMismatch, *Call.Node, *Call.Size,
                Pointed ? Call.Name +
                              " is given the size of a pointer, not of what " +
                              Name + " points to"
                        : Call.Name + " is given a size in units of " +
                              quote(Measured, In.Context) + " (" +
                              Twine(bytesIn(Measured, In.Context)) +
                              "-byte), but the elements of " + Name + " are " +
                              quote(Meant->Element, In.Context) + " (" +
                              Twine(Meant->ElementSize) + "-byte)",
                "the size is the number of elements times " + Right);
  // A size that is kept in a variable may serve other buffers too.
  if (!anyNode(Call.Size, [&](const Stmt &S) { return &S == &Sizeof; }))
    Found.note(Sizeof.getBeginLoc(), "the size is computed here");
  else if (!LacksCount)
    Found.fix(Sizeof.getSourceRange(), Right);
  In.Out.report(Found);
  return true;
}

} // namespace cucheck::warnings

// What is legal but wrong in a single copy or memset.

#include "checks/usage/Usage.h"
#include "core/memory/Describe.h"
#include "report/Sink.h"

namespace cucheck {

bool disagree(const ElementType &One, const ElementType &Other) {
  auto IsNumber = [](const ElementType &Type) {
    return Type.Class == abi::TypeClass::Floating ||
           Type.Class == abi::TypeClass::Signed;
  };
  return IsNumber(One) && IsNumber(Other) &&
         (One.Class != Other.Class ||
          (One.Class == abi::TypeClass::Floating && One.Size != Other.Size));
}

bool mayBeCount(const ApiCall &C, const Transfer &T) {
  unsigned Size = T.Request.Shape.Argument;
  auto IsCountOf = [](const CopySide &Side) {
    size_t Unit = Side.Source.TypeSize;
    return Side.Object && !Side.Object->Open && !Side.offset() && Unit > 1 &&
           Side.Span > 1 && Side.Span * Unit == Side.Object->Size;
  };
  return Size != NoArgument &&
         !(C.argument(Size).Flags & abi::Argument::InBytes) &&
         IsCountOf(T.To) && (T.Request.isFill() || IsCountOf(T.From));
}

Report sizeIsCount(const Place &At, size_t Count, const ElementType &Element,
                   const Allocation &Buffer) {
  Report R(Kind::SizeMismatch, At,
           cat("the size given to ", At.callee(), " is ", Count,
               ", the number of elements in ", nameOf(Buffer),
               ", but it counts bytes"));
  R.detail(cat("it covers only ", bytes(Count), " of ",
               extent(Buffer.Size, Element)));
  noteHistory(R, Buffer);
  return R.hint(cat("multiply it by `sizeof(", Element.Name, ")`"));
}

/// Whether \p Value is a byte, or one byte repeated, such as 0x7f7f7f7f:
/// programmers write that to show what the memset will produce.
static bool isByte(int Value) {
  auto Bits = static_cast<uint32_t>(Value);
  uint32_t Low = Bits & 0xff;
  return (Value >= INT8_MIN && Value <= UINT8_MAX) || Bits == Low * 0x0101 ||
         Bits == Low * 0x010101 || Bits == Low * 0x01010101;
}

static void checkFillValue(const ApiCall &C, const Transfer &T) {
  int Value = T.Request.Value;
  ElementType Element = T.To.element();
  // Of floating values, only 0 survives, and -1 in an integer.
  bool Survives = !Value || Element.Size == 1 ||
                  (Value == -1 && Element.Class != abi::TypeClass::Floating);
  bool WasFloating = !Survives && C.argument(T.Request.ValueArgument).Flags &
                                      abi::Argument::Floating;
  if (isByte(Value) && !WasFloating)
    return;
  uint32_t Byte = Value & 0xff;
  Report R(Kind::TypeMismatch, C.place(),
           cat(C.callee(), " sets bytes, but is given ",
               WasFloating ? "a floating-point value" : std::to_string(Value)));
  R.detail(cat("each byte of ", T.To.name(), " becomes ", hex(Byte),
               Element.Size == 4 && Byte
                   ? cat(", so each ", Element.Name, " has the bits ",
                         hex(Byte * 0x01010101))
                   : ""));
  emit(R.hint("fill it with a kernel, or copy the values from the host"));
}

/// A symbol's type is known from its declaration, so the copy alone shows a
/// mismatch.
static void checkSymbolType(const ApiCall &C, const CopySide &Symbol,
                            const CopySide &Other) {
  ElementType Own = Symbol.element();
  ElementType Theirs = pointeeOf(Other.Source);
  // A single value may be a bit pattern, such as that of infinity.
  bool IsPattern = Own.Size == Theirs.Size && Symbol.Span == Own.Size;
  if (!Symbol.Object || IsPattern || !disagree(Own, Theirs))
    return;
  Report R(Kind::TypeMismatch, C.place(),
           cat("the elements of ", Symbol.name(), " are ", inQuotes(Own.Name),
               ", but those of ", Other.name(), " are ",
               inQuotes(Theirs.Name)));
  R.detail("a copy moves bytes and converts nothing, so the values come out as "
           "zeros or nonsense");
  noteHistory(R, *Symbol.Object, Symbol.Source.Name);
  emit(R.hint("use one type on both sides"));
}

void warnAboutCopy(const ApiCall &C, const Transfer &T) {
  if (T.Request.isFill())
    checkFillValue(C, T);
  else if (T.To.Form == CopyEnd::Form::Symbol)
    checkSymbolType(C, T.To, T.From);
  else if (T.From.Form == CopyEnd::Form::Symbol)
    checkSymbolType(C, T.From, T.To);

  // A size that ends in the middle of an element is evidence enough.
  const CopySide &Named = T.From.isOnDevice() ? T.From : T.To;
  if (mayBeCount(C, T) && Named.Span % Named.Source.TypeSize)
    emit(sizeIsCount(C.place(), Named.Span, pointeeOf(Named.Source),
                     *Named.Object));
}

} // namespace cucheck

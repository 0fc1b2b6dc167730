// The proof that a launch's accesses are in bounds. The plugin writes down how
// their offsets follow from the launch's shape and arguments; the runtime works
// out the range of each, and if all fit, runs the kernel without their checks.

#ifndef CUCHECK_ABI_PROOF_H
#define CUCHECK_ABI_PROOF_H

#include <algorithm>
#include <cstdint>

namespace cucheck::abi::proof {

/// A, B and C are earlier nodes unless the comment says otherwise.
enum class Op : uint16_t {
  /// Any value of its width.
  Any,
  /// A is the low half of the value, B the high half.
  Constant,
  /// The bytes at offset B of parameter A.
  Parameter,
  /// A is a Shape.
  Shape,
  Add,
  Sub,
  Mul,
  Shl,
  LShr,
  AShr,
  UDiv,
  SDiv,
  URem,
  SRem,
  And,
  /// Also stands for exclusive or, whose result is no larger.
  Or,
  SMin,
  SMax,
  UMin,
  UMax,
  ZExt,
  /// Sign extension or truncation.
  Resize,
  Either,
  Both,
  /// A if B's range is not empty, and else the empty range.
  Given,
  /// The values of A for which the comparison holds with some value of B.
  SLess,
  SLessOrEqual,
  SGreater,
  SGreaterOrEqual,
  ULess,
  ULessOrEqual,
  UGreater,
  UGreaterOrEqual,
  Unequal,
  /// A loop's counter that starts at A and has B added to it, for as long as
  /// the sum is in C.
  Counter,
  /// The same, for as long as the sum differs from C.
  CounterUntil,
  /// How often B can have been added to a counter that starts at A and stays in
  /// C.
  Trips,
  /// The values that A takes if it is divided repeatedly; or if it is doubled
  /// for as long as the result is in B.
  Halving,
  Doubling,
};

enum class Shape : uint32_t {
  GridX,
  GridY,
  GridZ,
  BlockX,
  BlockY,
  BlockZ,
};

/// An integer of Width bits, at some point of the kernel.
struct Node {
  Op What;
  uint16_t Width;
  uint32_t A, B, C;
};

/// A proof obligation: the Size bytes at Offset, both nodes, lie in an object.
struct Obligation {
  static constexpr uint32_t Variable = ~0U;
  static constexpr uint32_t DynamicShared = ~1U;
  uint32_t Offset;
  uint32_t Size;
  /// The index of the KernelSlot whose pointer Offset counts from. Or else
  /// DynamicShared, or Variable for a variable of Length bytes.
  uint32_t Slot;
  uint32_t Length;
  uint32_t Alignment;
};

/// The values from Min to Max, as signed numbers, that have Zeros low zero
/// bits.
struct Range {
  int64_t Min = 0;
  int64_t Max = -1;
  unsigned Zeros = 0;

  static Range of(int64_t Value) {
    return {Value, Value, Value ? __builtin_ctzll(Value) : 64U};
  }
  static Range any(unsigned Width, unsigned Zeros = 0) {
    auto Max = static_cast<int64_t>((uint64_t{1} << (Width - 1)) - 1);
    return {-Max - 1, Max, Zeros};
  }
  bool isEmpty() const { return Min > Max; }
  bool isPoint() const { return Min == Max; }
  bool isNatural() const { return Min >= 0; }
};

namespace detail {

using Wide = __int128;

/// The range from \p Min to \p Max, or any value if that overflows \p Width
/// bits.
inline Range fit(Wide Min, Wide Max, unsigned Zeros, unsigned Width) {
  Range Any = Range::any(Width, std::min(Zeros, 64U));
  if (Min == Max) {
    unsigned Spare = 64 - Width;
    return Range::of(
        static_cast<int64_t>(static_cast<uint64_t>(Min) << Spare) >> Spare);
  }
  if (Min < Any.Min || Max > Any.Max)
    return Any;
  return {static_cast<int64_t>(Min), static_cast<int64_t>(Max), Any.Zeros};
}

/// For an operation that is monotonic in each operand.
template <typename Operation>
Range corners(Range A, Range B, unsigned Zeros, unsigned Width, Operation F) {
  auto [Min, Max] = std::minmax(
      {F(A.Min, B.Min), F(A.Min, B.Max), F(A.Max, B.Min), F(A.Max, B.Max)});
  return fit(Min, Max, Zeros, Width);
}

inline Range clamp(Range A, Wide Min, Wide Max) {
  Min = std::max<Wide>(Min, A.Min);
  Max = std::min<Wide>(Max, A.Max);
  Wide Mask = (Wide{1} << A.Zeros) - 1;
  Min = (Min + Mask) & ~Mask;
  Max &= ~Mask;
  return Min > Max ? Range{} : fit(Min, Max, A.Zeros, 64);
}

inline Range either(Range A, Range B) {
  if (A.isEmpty() || B.isEmpty())
    return A.isEmpty() ? B : A;
  return {std::min(A.Min, B.Min), std::max(A.Max, B.Max),
          std::min(A.Zeros, B.Zeros)};
}

struct Unsigned {
  Wide Min, Max;
  Unsigned(Range A, unsigned Width) : Min(A.Min), Max(A.Max) {
    Wide Modulus = Wide{1} << Width;
    if (Max < 0) {
      Min += Modulus;
      Max += Modulus;
    } else if (Min < 0) {
      Min = 0;
      Max = Modulus - 1;
    }
  }
};

inline Range clampUnsigned(Range A, Wide Min, Wide Max, unsigned Width) {
  Wide Modulus = Wide{1} << Width;
  return either(clamp(A, Min, Max),
                clamp(A, Min - Modulus, std::min<Wide>(Max - Modulus, -1)));
}

inline Range compare(Op What, Range A, Range B, unsigned Width) {
  Unsigned U(B, Width);
  Wide Top = (Wide{1} << Width) - 1;
  switch (What) {
  case Op::SLess:
    return clamp(A, A.Min, Wide{B.Max} - 1);
  case Op::SLessOrEqual:
    return clamp(A, A.Min, B.Max);
  case Op::SGreater:
    return clamp(A, Wide{B.Min} + 1, A.Max);
  case Op::SGreaterOrEqual:
    return clamp(A, B.Min, A.Max);
  case Op::ULess:
    return clampUnsigned(A, 0, U.Max - 1, Width);
  case Op::ULessOrEqual:
    return clampUnsigned(A, 0, U.Max, Width);
  case Op::UGreater:
    return clampUnsigned(A, U.Min + 1, Top, Width);
  case Op::UGreaterOrEqual:
    return clampUnsigned(A, U.Min, Top, Width);
  default:
    return B.isPoint() ? clamp(A, Wide{A.Min} + (A.Min == B.Min),
                               Wide{A.Max} - (A.Max == B.Min))
                       : A;
  }
}

inline Range shift(Op What, Range A, Range B, unsigned Width) {
  if (!B.isNatural() || B.Max >= Width)
    return Range::any(Width);
  if (What == Op::Shl)
    return corners(A, B, A.Zeros + B.Min, Width,
                   [](Wide X, int64_t Y) { return X * (Wide{1} << Y); });
  auto Zeros = static_cast<unsigned>(std::max<int64_t>(A.Zeros - B.Max, 0));
  if (What == Op::AShr)
    return corners(A, B, Zeros, Width,
                   [](Wide X, int64_t Y) { return X >> Y; });
  Unsigned U(A, Width);
  return fit(U.Min >> B.Max, U.Max >> B.Min, Zeros, Width);
}

inline Range divide(Op What, Range A, Range B, unsigned Width) {
  if (B.Min <= 0)
    return Range::any(Width);
  if (What == Op::SDiv)
    return corners(A, B, 0, Width, [](Wide X, int64_t Y) { return X / Y; });
  Unsigned U(A, Width);
  if (What == Op::UDiv)
    return fit(U.Min / B.Max, U.Max / B.Min, 0, Width);
  unsigned Zeros = std::min(A.Zeros, B.Zeros);
  if (What == Op::SRem && !A.isNatural())
    return clamp({1 - B.Max, B.Max - 1, Zeros}, A.Min,
                 std::max<Wide>(A.Max, 0));
  if (B.isPoint() && U.Min / B.Min == U.Max / B.Min)
    return fit(U.Min % B.Min, U.Max % B.Min, Zeros, Width);
  return clamp({0, B.Max - 1, Zeros}, 0, U.Max);
}

inline Range mask(Range A, Range B, unsigned Width) {
  unsigned Zeros = std::max(A.Zeros, B.Zeros);
  if (A.isPoint() && B.isPoint())
    return Range::of(A.Min & B.Min);
  // Rounding down to a power of two keeps the order.
  if (B.isPoint() && B.Min < 0 && (B.Min | (Wide{B.Min} - 1)) == -1)
    return fit(A.Min & B.Min, A.Max & B.Min, Zeros, Width);
  if (!A.isNatural() && !B.isNatural())
    return Range::any(Width, Zeros);
  return clamp({0, A.isNatural() ? A.Max : B.Max, Zeros}, 0,
               B.isNatural() ? B.Max : A.Max);
}

inline Range combineBits(Range A, Range B, unsigned Width) {
  unsigned Zeros = std::min(A.Zeros, B.Zeros);
  if (!A.isNatural() || !B.isNatural())
    return Range::any(Width, Zeros);
  // The smaller one leaves the other's upper bits as they are.
  int64_t Ones = 0;
  while (Ones < std::min(A.Max, B.Max))
    Ones = 2 * Ones + 1;
  return clamp({0, std::max(A.Max, B.Max) | Ones, Zeros}, 0,
               Wide{A.Max} + B.Max);
}

inline Range pick(Op What, Range A, Range B, unsigned Width) {
  unsigned Zeros = std::min(A.Zeros, B.Zeros);
  Unsigned X(A, Width);
  Unsigned Y(B, Width);
  switch (What) {
  case Op::SMin:
    return {std::min(A.Min, B.Min), std::min(A.Max, B.Max), Zeros};
  case Op::SMax:
    return {std::max(A.Min, B.Min), std::max(A.Max, B.Max), Zeros};
  case Op::UMin:
    return fit(std::min(X.Min, Y.Min), std::min(X.Max, Y.Max), Zeros, Width);
  default:
    return fit(std::max(X.Min, Y.Min), std::max(X.Max, Y.Max), Zeros, Width);
  }
}

/// If no sum wraps around, the counter moves one way only.
inline Range count(Range Start, Range Step, Range Allowed, unsigned Width) {
  if (Step.isEmpty() || Allowed.isEmpty())
    return Start;
  Range All = either(Start, Allowed);
  All.Zeros = std::min(Start.Zeros, Step.Zeros);
  Range Any = Range::any(Width);
  if (Step.isNatural() && Wide{All.Max} + Step.Max <= Any.Max)
    return clamp(All, Start.Min, All.Max);
  if (Step.Max <= 0 && Wide{All.Min} + Step.Min >= Any.Min)
    return clamp(All, All.Min, Start.Max);
  return All;
}

/// The range of a counter that runs until it equals \p End. It is any value
/// unless the counter is sure to hit the end, and not step over it.
inline Range countUntil(Range Start, Range Step, Range End, unsigned Width) {
  if (Step.isEmpty() || End.isEmpty())
    return Start;
  Wide Stride = Step.Min < 0 ? -Wide{Step.Min} : Step.Min;
  bool Meets = Step.isPoint() && Stride &&
               (Start.isPoint() && End.isPoint()
                    ? (Wide{End.Min} - Start.Min) % Stride == 0
                    : Stride == Wide{1} << Step.Zeros &&
                          std::min(Start.Zeros, End.Zeros) >= Step.Zeros);
  unsigned Zeros = std::min(Start.Zeros, Step.Zeros);
  if (Meets && Step.Min > 0 && Start.Max < End.Min)
    return fit(Start.Min, End.Max - Stride, Zeros, Width);
  if (Meets && Step.Min < 0 && Start.Min > End.Max)
    return fit(End.Min + Stride, Start.Max, Zeros, Width);
  return Range::any(Width, Zeros);
}

inline Range trips(Range Start, Range Step, Range Values, unsigned Width) {
  Range Any = Range::any(Width);
  if (Step.isEmpty() || Values.isEmpty())
    return Range::of(0);
  if (Step.Min > 0 && Wide{Values.Max} + Step.Max <= Any.Max)
    return fit(0, std::max<Wide>(Wide{Values.Max} - Start.Min, 0) / Step.Min, 0,
               64);
  if (Step.Max < 0 && Wide{Values.Min} + Step.Min >= Any.Min)
    return fit(0, std::min<Wide>(Wide{Values.Min} - Start.Max, 0) / Step.Max, 0,
               64);
  return Range::any(64);
}

inline Range binary(Op What, Range A, Range B, unsigned Width) {
  unsigned Zeros = std::min(A.Zeros, B.Zeros);
  switch (What) {
  case Op::Add:
    return fit(Wide{A.Min} + B.Min, Wide{A.Max} + B.Max, Zeros, Width);
  case Op::Sub:
    return fit(Wide{A.Min} - B.Max, Wide{A.Max} - B.Min, Zeros, Width);
  case Op::Mul:
    // The backend may keep all the bits of a signed product that overflows.
    if (Wide Product = Wide{A.Min} * B.Min;
        Product != static_cast<int32_t>(Product) && Width == 32)
      return Range::any(Width, std::min(A.Zeros + B.Zeros, 64U));
    return corners(A, B, A.Zeros + B.Zeros, Width,
                   [](Wide X, int64_t Y) { return X * Y; });
  case Op::Shl:
  case Op::LShr:
  case Op::AShr:
    return shift(What, A, B, Width);
  case Op::UDiv:
  case Op::SDiv:
  case Op::URem:
  case Op::SRem:
    return divide(What, A, B, Width);
  case Op::And:
    return mask(A, B, Width);
  case Op::Or:
    return combineBits(A, B, Width);
  case Op::SMin:
  case Op::SMax:
  case Op::UMin:
  case Op::UMax:
    return pick(What, A, B, Width);
  case Op::Both:
    return clamp({A.Min, A.Max, std::max(A.Zeros, B.Zeros)}, B.Min, B.Max);
  case Op::Given:
    return A;
  default:
    return compare(What, A, B, Width);
  }
}

} // namespace detail

/// How many of A, B and C are nodes.
constexpr unsigned numOperands(Op What) {
  if (What <= Op::Shape)
    return 0;
  if (What == Op::ZExt || What == Op::Resize || What == Op::Halving)
    return 1;
  return What >= Op::Counter && What <= Op::Trips ? 3 : 2;
}

constexpr bool isInput(const Node &N) {
  return N.What == Op::Parameter || N.What == Op::Shape;
}

/// The range of an input whose bits are \p Value.
inline Range rangeOfInput(const Node &N, uint64_t Value) {
  return detail::fit(Value, Value, 0, N.Width);
}

/// The range of \p N, which is one of \p Nodes and no input, given those of the
/// nodes before it.
inline Range evaluate(const Node &N, const Node *Nodes, const Range *Earlier) {
  using namespace detail;
  if (N.What == Op::Any)
    return Range::any(N.Width);
  if (N.What == Op::Constant)
    return rangeOfInput(N, uint64_t{N.B} << 32 | N.A);

  Range A = Earlier[N.A];
  if (N.What == Op::Either)
    return either(A, Earlier[N.B]);
  if (A.isEmpty())
    return A;
  switch (N.What) {
  case Op::ZExt: {
    Unsigned U(A, Nodes[N.A].Width);
    return fit(U.Min, U.Max, A.Zeros, N.Width);
  }
  case Op::Resize:
    return fit(A.Min, A.Max, A.Zeros, N.Width);
  case Op::Counter:
    return count(A, Earlier[N.B], Earlier[N.C], N.Width);
  case Op::CounterUntil:
    return countUntil(A, Earlier[N.B], Earlier[N.C], N.Width);
  case Op::Trips:
    return trips(A, Earlier[N.B], Earlier[N.C], Nodes[N.A].Width);
  case Op::Halving:
    return A.isNatural() ? Range{0, A.Max, 0} : Range::any(N.Width);
  case Op::Doubling: {
    Range All = either(A, Earlier[N.B]);
    bool Grows = A.isNatural() && All.Max <= Range::any(N.Width).Max / 2;
    return {Grows ? A.Min : All.Min, All.Max, A.Zeros};
  }
  default:
    return Earlier[N.B].isEmpty() ? Range{}
                                  : binary(N.What, A, Earlier[N.B], N.Width);
  }
}

/// The bytes that some obligations reach, as offsets from their pointer.
struct Footprint {
  detail::Wide Begin = INT64_MAX;
  detail::Wide End = INT64_MIN;
  uint32_t Alignment = 1;
  bool IsAligned = true;

  void add(const Obligation &C, const Range *Ranges) {
    Range Offset = Ranges[C.Offset];
    Range Size = Ranges[C.Size];
    if (Offset.isEmpty() || Size.isEmpty())
      return;
    Begin = std::min<detail::Wide>(Begin, Offset.Min);
    End = std::max(End, Offset.Max + detail::Unsigned(Size, 64).Max);
    Alignment = std::max(Alignment, C.Alignment);
    IsAligned &= detail::Wide{1} << Offset.Zeros >= C.Alignment;
  }

  /// Whether they lie in the \p Length bytes at \p Lo.
  bool fits(uint64_t Pointer, uint64_t Lo, uint64_t Length) const {
    detail::Wide Start = detail::Wide{Pointer} - Lo;
    return Begin > End || (IsAligned && Pointer % Alignment == 0 &&
                           Start + Begin >= 0 && Start + End <= Length);
  }
};

/// Whether \p C holds for a pointer to the start of \p Length bytes.
inline bool holds(const Obligation &C, const Range *Ranges, uint64_t Length) {
  Footprint Reached;
  Reached.add(C, Ranges);
  return Reached.fits(0, 0, Length);
}

} // namespace cucheck::abi::proof

#endif

// Floating-point operations and conversions in each of the rounding modes.

#include "Support.h"

#include <cfenv>
#include <cmath>

using namespace cucheck::cpu;

namespace {

struct Layout {
  int ExponentBits, FractionBits;

  int lowestExponent() const { return 2 - (1 << (ExponentBits - 1)); }
  uint64_t sign() const { return uint64_t{1} << (ExponentBits + FractionBits); }
  uint64_t infinity() const { return sign() - (uint64_t{1} << FractionBits); }
};

/// By Format.
constexpr Layout Layouts[] = {{5, 10}, {8, 7}, {8, 23}, {11, 52}};

} // namespace

/// Rounds \p Magnitude * 2^\p Scale.
static uint64_t encode(bool IsNegative, uint64_t Magnitude, int Scale,
                       Layout To, Rounding Mode) {
  uint64_t Sign = IsNegative ? To.sign() : 0;
  if (!Magnitude)
    return Sign;
  int Exponent =
      std::max(63 - __builtin_clzll(Magnitude) + Scale, To.lowestExponent());
  int Dropped = std::min(Exponent - To.FractionBits - Scale, 66);
  // The kept bits, above 64 bits of remainder of which the last is sticky.
  using Wide = unsigned __int128;
  Wide Fixed = Dropped <= 64 ? Wide{Magnitude} << (64 - Dropped)
                             : Magnitude >> (Dropped - 64) | 1;
  auto Kept = static_cast<uint64_t>(Fixed >> 64);
  auto Rest = static_cast<uint64_t>(Fixed);
  bool IsAway = Mode == (IsNegative ? Rounding::Down : Rounding::Up);
  Kept += Mode == Rounding::Nearest ? (Rest | (Kept & 1)) > uint64_t{1} << 63
                                    : IsAway && Rest;
  uint64_t Bits = (static_cast<uint64_t>(Exponent - To.lowestExponent())
                   << To.FractionBits) +
                  Kept;
  bool MayOverflow = Mode == Rounding::Nearest || IsAway;
  return Sign | std::min(Bits, To.infinity() - !MayOverflow);
}

uint64_t __cucheck_cpu_convert(uint64_t Bits, Format From, Format To,
                               Rounding Mode) {
  Layout Target = Layouts[static_cast<unsigned>(To)];
  if (From == Format::S64 || From == Format::U64) {
    bool IsNegative = From == Format::S64 && Bits >> 63;
    return encode(IsNegative, IsNegative ? -Bits : Bits, 0, Target, Mode);
  }
  Layout Source = Layouts[static_cast<unsigned>(From)];
  bool IsNegative = Bits & Source.sign();
  Bits &= Source.sign() - 1;
  if (Bits > Source.infinity())
    return Target.sign() - 1;
  if (Bits == Source.infinity())
    return Target.infinity() | (IsNegative ? Target.sign() : 0);
  uint64_t Steps = std::max<uint64_t>(Bits >> Source.FractionBits, 1) - 1;
  return encode(IsNegative, Bits - (Steps << Source.FractionBits),
                static_cast<int>(Steps) + Source.lowestExponent() -
                    Source.FractionBits,
                Target, Mode);
}

template <typename T>
static T computeRounded(FloatOp Op, Rounding Mode, T First, T B, T C) {
  constexpr int Modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  // The two volatile variables keep the compiler from moving the arithmetic out
  // from between the changes of rounding mode.
  volatile T A = First;
  std::fesetround(Modes[static_cast<unsigned>(Mode)]);
  volatile T Result = Op == FloatOp::Add        ? A + B
                      : Op == FloatOp::Subtract ? A - B
                      : Op == FloatOp::Multiply ? A * B
                      : Op == FloatOp::Divide   ? A / B
                      : Op == FloatOp::Fma      ? std::fma(A, B, C)
                                                : std::sqrt(A);
  std::fesetround(FE_TONEAREST);
  return Result;
}

float __cucheck_cpu_round_f32(FloatOp Op, Rounding Mode, float A, float B,
                              float C) {
  return computeRounded(Op, Mode, A, B, C);
}

double __cucheck_cpu_round_f64(FloatOp Op, Rounding Mode, double A, double B,
                               double C) {
  return computeRounded(Op, Mode, A, B, C);
}

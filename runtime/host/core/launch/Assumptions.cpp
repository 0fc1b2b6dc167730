#include "core/launch/Assumptions.h"

#include <array>
#include <cstring>
#include <utility>

namespace cucheck {

using abi::assumptions::Step;

static int64_t asSigned(uint64_t Bits, unsigned Width) {
  return static_cast<int64_t>(Bits << (64 - Width)) >> (64 - Width);
}

/// \p A and \p B have \p Width bits. Nothing if the result is not defined.
static std::optional<uint64_t> applyOperator(abi::assumptions::Op What,
                                             uint64_t A, uint64_t B,
                                             unsigned Width) {
  using enum abi::assumptions::Op;
  int64_t SignedA = asSigned(A, Width), SignedB = asSigned(B, Width);
  if ((What >= Shl && What <= AShr && B >= Width) ||
      (What >= UDiv && What <= SRem && SignedB <= 0))
    return std::nullopt;
  switch (What) {
  case Add:
    return A + B;
  case Sub:
    return A - B;
  case Mul:
    return A * B;
  case Shl:
    return A << B;
  case LShr:
    return A >> B;
  case AShr:
    return SignedA >> B;
  case UDiv:
    return A / B;
  case SDiv:
    return SignedA / SignedB;
  case URem:
    return A % B;
  case SRem:
    return SignedA % SignedB;
  case And:
    return A & B;
  case Or:
    return A | B;
  case Xor:
    return A ^ B;
  case Equal:
    return A == B;
  case ULess:
    return A < B;
  case SLess:
    return SignedA < SignedB;
  default:
    return std::nullopt;
  }
}

static bool isInput(const Step &S) {
  using enum abi::assumptions::Op;
  return S.What == Parameter || S.What == Shape || S.What == Bound;
}

static uint64_t truncated(uint64_t Bits, unsigned Width) {
  return Bits & ~uint64_t{0} >> (64 - Width);
}

LaunchAssumptions::LaunchAssumptions(std::vector<Step> Given)
    : Steps(std::move(Given)), Values(Steps.size()) {
  for (size_t I = 0; I < Steps.size(); ++I)
    if (isInput(Steps[I]))
      Inputs.push_back(I);
}

bool LaunchAssumptions::evaluate() {
  auto Compute = [&](const Step &S) -> std::optional<uint64_t> {
    using enum abi::assumptions::Op;
    switch (S.What) {
    case Constant:
      return uint64_t{S.B} << 32 | S.A;
    case Resize:
      return Values[S.A];
    case SExt:
      return asSigned(Values[S.A], Steps[S.A].Width);
    case Select:
      return Values[Values[S.A] ? S.B : S.C];
    default:
      return applyOperator(S.What, Values[S.A], Values[S.B], Steps[S.A].Width);
    }
  };
  for (size_t I = 0; I < Steps.size(); ++I) {
    std::optional<uint64_t> Result =
        isInput(Steps[I]) ? Values[I] : Compute(Steps[I]);
    if (!Result)
      return false;
    Values[I] = truncated(*Result, Steps[I].Width);
  }
  return Values.empty() || Values.back();
}

bool LaunchAssumptions::hold(const dim3 &Grid, const dim3 &Block,
                             void *const *Arguments,
                             std::span<const abi::Bounds> Bounds) {
  using enum abi::assumptions::Op;
  for (size_t I : Inputs) {
    const Step &S = Steps[I];
    uint64_t Now = 0;
    if (S.What == Parameter)
      std::memcpy(&Now, static_cast<const char *>(Arguments[S.A]) + S.B,
                  (S.Width + 7) / 8);
    else if (S.What == Shape)
      Now = std::array{Grid.x, Grid.y, Grid.z, Block.x, Block.y, Block.z}[S.A];
    else
      Now = std::array{Bounds[S.A].Lo, Bounds[S.A].Length,
                       Bounds[S.A].Origin}[S.B];
    Now = truncated(Now, S.Width);
    if (std::exchange(Values[I], Now) != Now)
      Verdict.reset();
  }
  if (!Verdict)
    Verdict = evaluate();
  return *Verdict;
}

} // namespace cucheck

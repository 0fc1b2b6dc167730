// The SIMD intrinsics give what their definitions say, part by part.
//
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %gpu_cucheck -O2 --cuda-device-only -S %s -o - | FileCheck %s --implicit-check-not='{{v(set|min|max|avrg)[24]|32\.sat}}'

#include "../Inputs/Scenarios.h"

#include <cstdint>
#include <limits>

template <typename Part>
__device__ int saturate(int Value) {
  return max(min(Value, int{std::numeric_limits<Part>::max()}), int{std::numeric_limits<Part>::min()});
}

template <typename Part, typename Rule>
__device__ unsigned byParts(unsigned A, unsigned B, Rule Each) {
  unsigned Result = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += 8 * sizeof(Part))
    Result |= (Each(Part(A >> Shift), Part(B >> Shift)) & ((1 << 8 * sizeof(Part)) - 1)) << Shift;
  return Result;
}

#define SAME(Type, Got, Wanted)                                                                       \
  if (typedef Type Part; Got != byParts<Part>(A, B, [](int X, int Y) -> unsigned { return Wanted; })) \
  *FailedLine = __LINE__
#define SIGNED(Name, Wanted)            \
  SAME(int8_t, Name##s4(A, B), Wanted); \
  SAME(int16_t, Name##s2(A, B), Wanted)
#define ALL(Name, Wanted)                \
  SIGNED(Name, Wanted);                  \
  SAME(uint8_t, Name##u4(A, B), Wanted); \
  SAME(uint16_t, Name##u2(A, B), Wanted)
#define SATURATED(Name, Wanted)           \
  SIGNED(Name##s, Wanted);                \
  SAME(uint8_t, Name##us4(A, B), Wanted); \
  SAME(uint16_t, Name##us2(A, B), Wanted)

__device__ void compare(unsigned A, unsigned B, int *FailedLine) {
  SATURATED(__vadd, saturate<Part>(X + Y));
  SATURATED(__vsub, saturate<Part>(X - Y));
  ALL(__vmin, min(X, Y));
  ALL(__vmax, max(X, Y));
  ALL(__vabsdiff, abs(X - Y));
  ALL(__vavg, (X + Y + (X + Y >= 0)) >> 1);
  ALL(__vsetlt, X < Y);
  ALL(__vsetle, X <= Y);
  ALL(__vsetgt, X > Y);
  ALL(__vcmpge, -(X >= Y));
  SAME(uint8_t, __vseteq4(A, B), X == Y);
  SAME(uint16_t, __vseteq2(A, B), X == Y);
  SAME(uint8_t, __vcmpne4(A, B), -(X != Y));
  SAME(uint16_t, __vcmpne2(A, B), -(X != Y));
  SAME(int8_t, __vabsss4(A), saturate<Part>(abs(X)));
  SAME(int16_t, __vabsss2(A), saturate<Part>(abs(X)));
  SAME(int8_t, __vabs4(A), abs(X));
  SAME(int16_t, __vnegss2(A), saturate<Part>(-X));
}

// The GPU has this one.
// CHECK: vabsdiff4.u32.u32.u32

// Each pair of bytes, in each place, beside bytes that carry or borrow and bytes that do not.
__global__ void compareAll(int *FailedLine) {
  for (unsigned Others : {0x00000000U, 0xffffffffU, 0x7f80ff00U, 0x80007fffU})
    for (unsigned Shift = 0; Shift < 32; Shift += 8) {
      unsigned Rest = ~(0xffU << Shift);
      compare(blockIdx.x << Shift | (Others & Rest), threadIdx.x << Shift | (Others & Rest), FailedLine);
      compare(blockIdx.x << Shift | (Others & Rest), threadIdx.x << Shift | (~Others & Rest), FailedLine);
    }
}

SCENARIO(AllPairs) {
  Buffer<int> FailedLine(1);
  compareAll<<<256, 256>>>(FailedLine);
  std::printf("failed line: %d\n", FailedLine.get());
  EXPECT(FailedLine.get() == 0);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// A NaN or an infinity that a kernel makes and stores gets a warning where it was made.
//
// RUN: %cucheck --cucheck=float -std=c++17 -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: %t.O2 bugs 2>&1 | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %t.O0 bugs 2>&1 | FileCheck %s --implicit-check-not='[cucheck-'
//
// The results are those of an unchecked build, bit for bit.
// RUN: %cucheck --cucheck=none -std=c++17 -O2 %s -o %t.none
// RUN: %t.none Bits > %t.expected
// RUN: %t.O2 Bits | diff - %t.expected

#include "../Inputs/Scenarios.h"

#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void normalize(float *Out, float Sum, float Count) {
  // CHECK-LABEL: scenario Quotient
  // CHECK: nan.cu:[[@LINE+4]]:20: warning: 0 / 0 gives a NaN [cucheck-nan]
  // CHECK: in normalize(float*, float, float), block (0,0,0), thread (0,0,0)
  // CHECK: nan.cu:[[@LINE+5]]:8: note: the result is stored here
  // CHECK: hint: can the divisor be 0
  float Mean = Sum / Count;
  for (int I = 0; I < 3; ++I)
    Mean = Mean * 0.5f + I;
  *Out = Mean;
}
SCENARIO(Quotient) {
  Buffer<float> Out(1);
  normalize<<<1, 1>>>(Out, 0, !Extra);
  EXPECT(Out.get() == 2.5f);
}

__global__ void softmax(float *Out, float Score) {
  // CHECK-LABEL: scenario Overflow
  // CHECK: nan.cu:[[@LINE+2]]:18: warning: expf(100) gives an infinity [cucheck-nan]
  // CHECK: nan.cu:[[@LINE+5]]:29: note: it becomes a NaN here
  float Weight = expf(threadIdx.x == 3 ? Score : 0);
  float Sum = Weight;
  for (int By = 16; By; By /= 2)
    Sum += __shfl_xor_sync(~0U, Sum, By);
  Out[threadIdx.x] = Weight / Sum;
}
SCENARIO(Overflow) {
  Buffer<float> Out(32);
  softmax<<<1, 32>>>(Out, 100 * Extra);
  EXPECT(Out.get() == 1.0f / 32);
}

__global__ void logSum(double *Out, double Least) {
  // CHECK-LABEL: scenario OtherLane
  // CHECK: nan.cu:[[@LINE+1]]:16: warning: log(-1) gives a NaN [cucheck-nan]
  double Sum = log(threadIdx.x == 9 ? Least : 1.0);
  for (int By = 16; By; By /= 2)
    Sum += __shfl_down_sync(~0U, Sum, By);
  if (!threadIdx.x)
    *Out = Sum;
}
SCENARIO(OtherLane) {
  Buffer<double> Out(1);
  logSum<<<1, 32>>>(Out, Extra ? -1 : 1);
  EXPECT(Out.get() == 0);
}

__global__ void narrow(__half *Half, __half2 *Pair, __nv_bfloat16 *Brain,
                       float Value) {
  // CHECK-LABEL: scenario Narrow
  // CHECK-DAG: nan.cu:[[@LINE+3]]:{{.*}}: warning: converting 70000 to half gives an infinity [cucheck-nan]
  // CHECK-DAG: nan.cu:[[@LINE+4]]:{{.*}}: warning: 700 * 700 gives an infinity [cucheck-nan]
  // CHECK-DAG: nan.cu:[[@LINE+5]]:{{.*}}: warning: {{.*}} gives an infinity [cucheck-nan]
  *Half = __float2half(Value);
  __half2 Both = __floats2half2_rn(1, Value / 100);
  *Pair = __hmul2(Both, Both);
  __nv_bfloat16 Large = __float2bfloat16(Value * 1e15f);
  *Brain = __hmul(Large, Large);
}
SCENARIO(Narrow) {
  Buffer<__half> Half(1);
  Buffer<__half2> Pair(1);
  Buffer<__nv_bfloat16> Brain(1);
  narrow<<<1, 1>>>(Half, Pair, Brain, Extra ? 70000 : 2);
  EXPECT(__half2float(Half.get()) == 2);
}

__global__ void viaArray(float4 *Out, float Side, int Which) {
  float Roots[4] = {};
  // CHECK-LABEL: scenario Locals
  // CHECK: nan.cu:[[@LINE+1]]:18: warning: sqrtf(-4) gives a NaN [cucheck-nan]
  Roots[Which] = sqrtf(Side);
  *Out = {Roots[0], Roots[1], Roots[2], Roots[3]};
}
SCENARIO(Locals) {
  Buffer<float4> Out(1);
  viaArray<<<1, 1>>>(Out, Extra ? -4 : 4, 2);
  EXPECT(Out.get().z == 2);
}

__global__ void quantize(signed char *Out, float Value, float Largest) {
  // CHECK-LABEL: scenario ToInteger
  // CHECK: nan.cu:[[@LINE+1]]:21: warning: 127 / 0 gives an infinity [cucheck-nan]
  float Scale = 127 / Largest;
  *Out = roundf(Value * Scale);
}
SCENARIO(ToInteger) {
  Buffer<signed char> Out(1);
  quantize<<<1, 1>>>(Out, !Extra, !Extra);
  EXPECT(Out.get() == 127);
}

__global__ void legal(float *Out, const float *In, float Zero, int Masked) {
  float Ratio = Zero / Zero, Input = In[0];
  Out[0] = Masked ? Input * 2 + 1 : Ratio;
  Out[1] = Masked ? -INFINITY : logf(Zero);
  Out[2] = Out[1] * 0.5f - 3;
  Out[3] = 1 / (1 + expf(1000 + Zero));
  Out[4] = fmaxf(Ratio, 0);
  Out[5] = expf(Input) + powf(In[1], 2) + logf(In[1]);
  Out[6] = isnan(Ratio) ? Input : Ratio;
  Out[7] = __half2float(__float2half(In[1]));
}
// CHECK-LABEL: scenario Legal
SCENARIO(Legal) {
  Buffer<float> Out(8), In(2);
  In.set(0, NAN);
  In.set(1, INFINITY);
  legal<<<1, 1>>>(Out, In, 0, 1);
  EXPECT(std::isnan(Out.get(0)) && Out.get(3) == 0 && Out.get(4) == 0);
}

__global__ void mixed(float *Out, __half *Halves, int Count) {
  float X = 0.37f * threadIdx.x, Sum = 0;
  __half Small = X, Total = 0.f;
  for (int I = 0; I < Count; ++I) {
    Sum += X * sinf(X + I) - expf(-X * I) * tanhf(Sum * 0.1f) / (1 + X * X);
    Total = Small * __half(0.013f * I) + Total;
  }
  Out[threadIdx.x] = Sum;
  Halves[threadIdx.x] = Total;
}
// CHECK-LABEL: scenario Bits
SCENARIO(Bits) {
  Buffer<float> Out(32);
  Buffer<__half> Halves(32);
  mixed<<<1, 32>>>(Out, Halves, 23);
  for (int I = 0; I < 32; ++I)
    std::printf("%a %a\n", Out.get(I), __half2float(Halves.get(I)));
}

int main(int Argc, char **Argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  return runScenarios(Argc, Argv);
}

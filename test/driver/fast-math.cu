// --use_fast_math gives the approximate functions that it gives with nvcc.
// RUN: %driver -arch=sm_90 --use_fast_math -ptx --cucheck=none %s -o - | FileCheck %s --implicit-check-not=fma
// RUN: %cucheck --use_fast_math %s -o %t
// RUN: %silent %t

#include "../Inputs/Scenarios.h"

// CHECK-COUNT-2: ex2.approx
// CHECK-COUNT-2: lg2.approx
// CHECK: ex2.approx
// CHECK: sin.approx
__global__ void compute(float *Out, float X) {
  Out[0] = exp(X);
  Out[1] = exp10f(X);
  Out[2] = log10f(X + 1);
  Out[3] = powf(X, X);
  Out[4] = tanf(X);
#if CUDA_VERSION >= 12080
  Out[5] = tanhf(X);
#endif
}

SCENARIO(Values) {
  Buffer<float> Out(6);
  compute<<<1, 1>>>(Out, 2);
  const float Expected[] = {7.389F, 100, 0.477F, 4, -2.185F, CUDA_VERSION >= 12080 ? 0.964F : 0};
  for (int I = 0; I < 6; ++I)
    EXPECT(fabsf(Out.get(I) - Expected[I]) < 0.01F);
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

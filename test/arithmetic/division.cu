// An integer division by zero is found, whatever the optimiser makes of it.
//
// RUN: %cucheck --cucheck=undefined -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'
//
// By default the kernel stops; a suppressed division is carried out.
// RUN: %fails %t.O2 Loaded | FileCheck %s --check-prefix=STOPS
// RUN: echo "division-by-zero:quotients" > %t.suppressions
// RUN: env CUCHECK_OPTIONS=suppressions=%t.suppressions %silent %t.O2 Loaded
//
// The other groups add nothing for it, and a kernel of Thrust's gets no check.
// RUN: %device_ir --cucheck=init,race -O2 %s | not grep __cucheck_unmet
// RUN: %device_ir --cucheck=undefined -O2 -DTHRUST_ONLY %s | not grep __cucheck_unmet

#ifdef THRUST_ONLY
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

void divide(int *A, int *B) {
  thrust::transform(thrust::device, A, A + 9, B, A, thrust::divides<int>());
}
#else
#include "../Inputs/Scenarios.h"

#include <cuda/cmath>

__global__ void quotients(int *Data) {
  // CHECK-LABEL: scenario Loaded
  // CHECK: division.cu:[[@LINE+5]]:26: error: integer division by zero [cucheck-division-by-zero]
  // CHECK: in quotients(int*), block (0,0,0), thread (2,0,0)
  // CHECK: note: launched here with 1 block of 4 threads
  // STOPS: [cucheck-division-by-zero]
  // STOPS: SUMMARY: cucheck: 1 error (division-by-zero)
  Data[threadIdx.x] = 12 / Data[threadIdx.x];
}
SCENARIO(Loaded) {
  Buffer<int> Data(4);
  for (int I = 0; I < 4; ++I)
    Data.set(I, Extra && I == 2 ? 0 : I + 1);
  quotients<<<1, 4>>>(Data);
  EXPECT(Data.get(2) == 4);
}

template <typename T>
__global__ void remainders(T *Out, T By) {
  // CHECK-LABEL: scenario Widths
  // CHECK: division.cu:[[@LINE+1]]:{{.*}} error: remainder of an integer division by zero [cucheck-division-by-zero]
  *Out %= By;
}
SCENARIO(Widths) {
  Buffer<unsigned char> Byte(1);
  Buffer<long long> Long(1);
  Long.set(0, 23);
  remainders<<<1, 1>>>(Byte.Data, static_cast<unsigned char>(3));
  remainders<<<1, 1>>>(Long.Data, Extra ? 0 : 1LL << 32);
  EXPECT(Long.get() == 23);
}

// The optimiser would take the divisor to be Count, and drop the late guard.
__global__ void guardsLate(int *Out, bool IsEmpty, int Count) {
  int Divisor = IsEmpty ? 0 : Count;
  // CHECK-LABEL: scenario GuardedLate
  // CHECK: division.cu:[[@LINE+1]]:{{.*}} [cucheck-division-by-zero]
  int Mean = 12 / Divisor;
  if (Divisor)
    *Out = Mean;
}
SCENARIO(GuardedLate) {
  Buffer<int> Out(1);
  guardsLate<<<1, 1>>>(Out, Extra, 4);
  EXPECT(Out.get() == 3);
}

__global__ void callsHelper(int *Out, int Size) {
  // CHECK-LABEL: scenario InHelper
  // CHECK: division.cu:[[@LINE+1]]:{{.*}} [cucheck-division-by-zero]
  *Out = cuda::ceil_div(13, Size);
}
SCENARIO(InHelper) {
  Buffer<int> Out(1);
  callsHelper<<<1, 1>>>(Out, Extra ? 0 : 4);
  EXPECT(Out.get() == 4);
}

__device__ __noinline__ int digits(int Number, int Base) {
  // CHECK-LABEL: scenario InCallee
  // CHECK: division.cu:[[@LINE+1]]:{{.*}} [cucheck-division-by-zero]
  return Number <= 0 ? 0 : 1 + digits((Number / Base) & 1, 2);
}
__global__ void callsOut(int *Out, int Base) { *Out = digits(10, Base); }
SCENARIO(InCallee) {
  Buffer<int> Out(1);
  callsOut<<<1, 1>>>(Out, Extra ? 0 : 10);
  EXPECT(Out.get() == 2);
}

__attribute__((disable_sanitizer_instrumentation)) __device__ int
trusted(int A, int B) {
  return A / B;
}
__global__ void legal(int *Out, float *Ratio, int Zero) {
  Out[0] = Zero ? 1 / Zero : 5;
  Out[1] = Zero != 0 && 8 % Zero == 0;
  for (int I = 0; I < Zero; ++I)
    Out[1] += Out[0] / Zero;
  *Ratio = fminf(1.0f / Zero, 2e38f);
  Out[2] = trusted(1, Zero);
}
// CHECK-LABEL: scenario Legal
SCENARIO(Legal) {
  Buffer<int> Out(3);
  Buffer<float> Ratio(1);
  legal<<<1, 1>>>(Out, Ratio, 0);
  EXPECT(Out.get(0) == 5 && Out.get(1) == 0 && Ratio.get() > 1e38f);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
#endif

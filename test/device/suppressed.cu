// A suppressed access is carried out, and one that no rule matches is refused.
//
// RUN: %cucheck -O2 -fverify-intermediate-code %s -o %t
// RUN: echo 'out-of-bounds:^across$' > %t.supp
// RUN: echo '*:^excusedCaller$' >> %t.supp
// RUN: echo 'out-of-bounds:^large$' >> %t.supp
// RUN: echo 'use-after-free:^byCaller$' >> %t.supp
// RUN: env CUCHECK_OPTIONS=suppressions=%t.supp %silent %t
// RUN: env CUCHECK_OPTIONS=suppressions=%t.supp:halt_on_error=0 %fails %t bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: env CUCHECK_OPTIONS=suppressions=%t.supp %fails %t bugs | FileCheck %s --check-prefix=HALT --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

/// Indices that lead from one allocation into another.
struct Pair {
  Buffer<int> From{64}, Into{512};
  long Gap = Into.Data - From.Data;
};

__global__ void across(int *Data, const long *Gap, size_t Bytes) {
  int *There = Data + *Gap;
  There[threadIdx.x + 64] += 2;
  atomicAdd(There, 1);
  if (threadIdx.x == 0)
    memcpy(There + 1, There + 64, Bytes);
}
SCENARIO(Forms) {
  Pair P;
  Buffer<long> Gap(1);
  Gap.set(0, P.Gap);
  // Later launches would otherwise get a version that stops at an error.
  for (int Launch = 0; Launch < 6; ++Launch)
    across<<<1, 64>>>(P.From, Gap, sizeof(int));
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  across<<<1, 64, 0, Stream>>>(P.From, Gap, sizeof(int));
  cudaStreamEndCapture(Stream, &Graph);
  cudaGraphInstantiate(&Executable, Graph);
  cudaGraphLaunch(Executable, Stream);
  cudaStreamSynchronize(Stream);
  EXPECT(P.Into.get(0) == 7 * 64 && P.Into.get(1) == 14 && P.Into.get(127) == 14);
}

// With this many checks, a function has another slow path.
__global__ void large(const int *Data, long Gap, int Stride, int *Out) {
  int Sum = 0;
#pragma unroll
  for (int I = 0; I < 410; ++I)
    Sum += Data[Gap + I * Stride];
  *Out = Sum;
}
SCENARIO(Large) {
  Pair P;
  Buffer<int> Out(1);
  P.Into.set(409, 5);
  large<<<1, 1>>>(P.From, P.Gap, 1, Out);
  EXPECT(Out.get() == 5);
}

__global__ void byCaller(int *Data, long Index, int Value) {
  Data[Index] = Value;
  // CHECK: :[[@LINE-1]]:{{.*}} [cucheck-out-of-bounds]
  // HALT: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
__attribute__((noinline)) void excusedCaller(Pair &P, int Value) {
  byCaller<<<1, 1>>>(P.From, P.Gap, Value);
}
// The same line is refused for another caller. Its own rule is of another kind.
SCENARIO(Callers) {
  Pair P;
  excusedCaller(P, 1);
  if (Extra)
    byCaller<<<1, 1>>>(P.From, P.Gap + 1, 2);
  std::printf("%d and %d\n", P.Into.get(0), P.Into.get(1));
  // CHECK: 1 and 0
  excusedCaller(P, 3);
  EXPECT(P.Into.get() == 3);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

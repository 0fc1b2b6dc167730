// Bugs that the optimiser would remove: by moving a load below its guard, and by
// assuming that a loop meets its end.
//
// RUN: %cucheck -O3 -fverify-intermediate-code %s -o %t
// RUN: %silent %t
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %fails %t endless 0 | FileCheck %s --check-prefix=UP --implicit-check-not='[cucheck-'
// RUN: %fails %t endless 1 | FileCheck %s --check-prefix=DOWN --implicit-check-not='[cucheck-'
// RUN: %fails %t endless 2 | FileCheck %s --check-prefix=POINTER --implicit-check-not='[cucheck-'
// RUN: %fails %t endless 3 | FileCheck %s --check-prefix=FIXED --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

__global__ void early(const int *In, int *Out, int Count) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  int Scaled = 3 * In[I] + 1;
  // CHECK-LABEL: scenario Early
  // CHECK: :[[@LINE-2]]:{{.*}} just past the end of 'In' [cucheck-out-of-bounds]
  if (I < Count)
    Out[I] = Scaled;
}
SCENARIO(Early) {
  Buffer<int> In(8), Out(8);
  early<<<1, 8 + Extra>>>(In, Out, 8);
  EXPECT(Out.get(7) == 1);
}

__device__ float2 pairAt(const float *Data, int I) {
  return make_float2(__ldg(Data + I), 0);
  // CHECK-LABEL: scenario InHelper
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
__global__ void inHelper(const float *In, float *Out, int Count) {
  float2 Pair = pairAt(In, threadIdx.x);
  if (threadIdx.x >= Count)
    return;
  Out[threadIdx.x] = Pair.x + Pair.y;
}
SCENARIO(InHelper) {
  Buffer<float> In(8), Out(8);
  inHelper<<<1, 8 + Extra>>>(In, Out, 8);
}

__global__ void halo(int *Out, int Width) {
  __shared__ int Tile[8];
  int I = threadIdx.x;
  Tile[I] = I;
  __syncthreads();
  int Right = Tile[I + Width];
  // CHECK-LABEL: scenario Halo
  // CHECK: :[[@LINE-2]]:{{.*}} 'Tile' [cucheck-shared-out-of-bounds]
  if (I + Width < 8)
    Out[I] = Right;
}
SCENARIO(Halo) {
  Buffer<int> Out(8);
  halo<<<1, 8>>>(Out, Extra);
}

__global__ void prefetch(const int *In, int *Out, int Count) {
  int Sum = 0;
  for (int I = 0, Next = In[0]; I < Count; ++I) {
    Sum = 2 * Sum + Next;
    Next = In[I + 1];
    // CHECK-LABEL: scenario Prefetch
    // CHECK: :[[@LINE-2]]:{{.*}} just past the end of 'In' [cucheck-out-of-bounds]
  }
  *Out = Sum;
}
SCENARIO(Prefetch) {
  Buffer<int> In(8), Out(1);
  prefetch<<<1, 1>>>(In, Out, 7 + Extra);
}

// None of these reads is out of bounds, wherever the optimiser would put it.
__device__ int valueIf(bool Wanted, const int &Value) { return Wanted ? Value : 0; }
__global__ void guarded(const int *In, const int *Optional, int *Out, int Count) {
  __shared__ int Tile[4];
  int I = threadIdx.x;
  Tile[I % 4] = 0;
  int Sum = (I < Count ? In[I] : 0) + valueIf(I < Count, In[I]) + (I < 4 ? Tile[I] : 0);
  for (int Each = 0; Each < Count; ++Each)
    if (Optional)
      Sum += *Optional;
  Out[I] = Sum;
}
SCENARIO(Guarded) {
  Buffer<int> In(4), Out(32);
  guarded<<<1, 32>>>(In, nullptr, Out, 4);
}

__global__ void strides(int *Data, int Count, int Form) {
  if (Form == 0)
    for (int I = 0; I != Count; I += 4)
      Data[I] = 1;
  // UP: :[[@LINE-1]]:{{.*}} past the end of 'Data' [cucheck-out-of-bounds]
  if (Form == 1)
    for (long I = Count; I; I -= 2)
      Data[I - 1] = 1;
  // DOWN: :[[@LINE-1]]:{{.*}} before the start of 'Data' [cucheck-out-of-bounds]
  if (Form == 2)
    for (int *Each = Data; Each != Data + Count; Each += 3)
      *Each = 1;
  // POINTER: :[[@LINE-1]]:{{.*}} past the end of 'Data' [cucheck-out-of-bounds]
  if (Form == 3)
    for (int I = 0; I != 13; I += 2)
      Data[I] = 1;
  // FIXED: :[[@LINE-1]]:{{.*}} past the end of 'Data' [cucheck-out-of-bounds]
}
SCENARIO(Strides) {
  Buffer<int> Data(12);
  for (int Form = 0; Form < 3; ++Form)
    strides<<<1, 1>>>(Data, 12, Form);
  EXPECT(Data.get(8) == 1 && Data.get(9) == 1 && Data.get(10) == 0);
}

int main(int Argc, char **Argv) {
  if (Argc != 3 || std::strcmp(Argv[1], "endless"))
    return runScenarios(Argc, Argv);
  // Only a halt ends these.
  Buffer<int> Data(13);
  strides<<<1, 1>>>(Data, 13, std::atoi(Argv[2]));
}

// Checks do not part the lanes of a warp that counts on staying together.
//
// REQUIRES: gpu
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %cucheck -O2 -rdc=true %s -o %t.apart
// RUN: %silent %t.apart
// RUN: %cucheck -O2 --cucheck=all -DWHOLE_WARPS %s -o %t.all
// RUN: %silent %t.all

#include "../Inputs/Scenarios.h"

// The end of a buffer that a kernel writes takes the slow path in its first launches.
__global__ void countLanes(int *Data, int *Total, int Count) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  int Value = I < Count ? Data[I] : 0;
  int Lanes = __popc(__activemask());
  if (I < Count)
    Data[I] = Value + 1;
  Lanes += __popc(__activemask());
  if (threadIdx.x % 32 == 0)
    atomicAdd(Total, Lanes);
}

static bool keepsLanes(int Count) {
  Buffer<int> Data(Count), Total(1);
  countLanes<<<4, 256>>>(Data, Total, Count);
  return Total.get() == 2 * 1024;
}

#ifndef WHOLE_WARPS
// Older code leaves __syncwarp out, and does not always say volatile.
__global__ void reverseWarp(int *__restrict__ Out, const int *__restrict__ In) {
  __shared__ int Row[32];
  Row[threadIdx.x % 32] = In[threadIdx.x];
  Out[threadIdx.x] = Row[31 - threadIdx.x % 32];
}

SCENARIO(ExchangeInStep) {
  int Values[32];
  for (int I = 0; I < 32; ++I)
    Values[I] = 1000 + I;
  Buffer<int> In(32), Out(32);
  cudaMemcpy(In, Values, sizeof(Values), cudaMemcpyHostToDevice);
  reverseWarp<<<1, 32>>>(Out, In);
  cudaMemcpy(Values, Out, sizeof(Values), cudaMemcpyDeviceToHost);
  for (int I = 0; I < 32; ++I)
    EXPECT(Values[I] == 1031 - I);
}
#endif

SCENARIO(WholeWarps) { EXPECT(keepsLanes(1024)); }
#ifndef WHOLE_WARPS
SCENARIO(RaggedWarp) { EXPECT(keepsLanes(1001)); }
#endif

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// Wrong masks of warp functions, and legal ones that look like them.
//
// RUN: %cucheck --cucheck=race -std=c++17 -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: python3 %S/Inputs/each_bug.py %s %t.O2 %t.O0

#include "../Inputs/Scenarios.h"

#include <cooperative_groups.h>
#include <cuda_fp16.h>

// Caller: warp-mask: the mask 0xffff leaves out lane 16
__global__ void votes(unsigned *Out) {
  Out[threadIdx.x] = __ballot_sync(0xffff, 1);
}
SCENARIO(Caller) {
  Buffer<unsigned> Out(17);
  votes<<<1, 16 + Extra>>>(Out);
  EXPECT(Out.get(3) == 0xffff);
}

// AtBarrier: warp-mask: names lane {{[0-9]+}}, which waits at a barrier instead
__global__ void beforeBarrier(int *Out, unsigned Mask) {
  int Value = threadIdx.x;
  if (threadIdx.x < 16)
    Value = __shfl_xor_sync(Mask, Value, 1);
  __syncthreads();
  Out[threadIdx.x] = Value;
}
SCENARIO(AtBarrier) {
  Buffer<int> Out(64);
  beforeBarrier<<<1, 64>>>(Out, Extra ? ~0U : 0xffff);
  EXPECT(Out.get(2) == 3);
}

// Elsewhere: warp-mask: waits in another warp function
__global__ void twoArms(int *Out, int Differs) {
  int Value = __shfl_xor_sync(~0U, threadIdx.x, 1);
  if (threadIdx.x % 2)
    Out[threadIdx.x] = __shfl_sync(~0U, Value, 0);
  else if (Differs)
    Out[threadIdx.x] = __any_sync(~0U, Value);
  else
    Out[threadIdx.x] = __shfl_sync(~0U, 9, 1);
}
SCENARIO(Elsewhere) {
  Buffer<int> Out(32);
  twoArms<<<1, 32>>>(Out, Extra);
  EXPECT(Out.get(1) == 9);
}

// GoesPast: warp-mask: which skips this call and goes on working
__global__ void countOdd(int *Out, int UsesAll) {
  unsigned Odd = __ballot_sync(~0U, threadIdx.x % 2);
  int Count = 0;
  if (threadIdx.x % 2)
    Count = __popc(__ballot_sync(UsesAll ? ~0U : Odd, 1));
  Out[threadIdx.x] = Count;
}
SCENARIO(GoesPast) {
  Buffer<int> Out(32);
  countOdd<<<1, 32>>>(Out, Extra);
  EXPECT(Out.get(1) == 16);
}

// Exited: warp-mask: a result that depends on it is used here
__global__ void sumGuarded(float *Sum, int Count, int Tests) {
  if (threadIdx.x >= Count)
    return;
  float Value = 1;
  for (int By = 16; By; By /= 2) {
    float Other = __shfl_down_sync(~0U, Value, By);
    if (!Tests || threadIdx.x + By < Count)
      Value += Other;
  }
  if (threadIdx.x % 32 == 0)
    atomicAdd(Sum, Value);
}
SCENARIO(Exited) {
  Buffer<float> Sum(1);
  sumGuarded<<<1, 64>>>(Sum, 52, !Extra);
  EXPECT(Sum.get() == 52);
}

// The other lanes add what no lane has sent, but only the first one's sum counts.
// Discarded: warp-mask: this shuffle reads lane
__global__ void secondStage(int *Out, int First) {
  int Value = 1;
  if (threadIdx.x < 8)
    for (int By = First; By; By /= 2)
      Value += __shfl_down_sync(~0U, Value, By);
  if (!threadIdx.x)
    *Out = Value;
}
SCENARIO(Discarded) {
  Buffer<int> Out(1);
  secondStage<<<1, 32>>>(Out, Extra ? 16 : 4);
  EXPECT(Out.get() == 8);
}

// ThroughShared: warp-mask: a result that depends on it is used here
__global__ void inShared(int *Out, int First) {
  __shared__ int Parts[4];
  if (threadIdx.x < 4) {
    int Value = 1;
    for (int By = First; By; By /= 2)
      Value += __shfl_down_sync(15, Value, By);
    Parts[threadIdx.x] = Value;
  }
  __syncthreads();
  Out[threadIdx.x] = Parts[0];
}
SCENARIO(ThroughShared) {
  Buffer<int> Out(32);
  inShared<<<1, 32>>>(Out, Extra ? 4 : 2);
  EXPECT(Out.get(9) == 4);
}

// OutsideMask: warp-mask: reads lane {{[0-9]+}}, which takes no part in it
__global__ void halves(double *Out, int Width) {
  unsigned Mask = 0xffff << (threadIdx.x & 16);
  Out[threadIdx.x] = __shfl_sync(Mask, double(threadIdx.x), 3, Width);
}
SCENARIO(OutsideMask) {
  Buffer<double> Out(32);
  halves<<<1, 32>>>(Out, Extra ? 32 : 16);
  EXPECT(Out.get(20) == 19);
}

// InHalves: warp-mask: which takes no part in it
__global__ void inHalves(__half *Out) {
  Out[threadIdx.x] = __shfl_xor_sync(~0U, __half(1.0f * threadIdx.x), 4);
}
SCENARIO(InHalves) {
  Buffer<__half> Out(8);
  inHalves<<<1, 8 - Extra>>>(Out);
  EXPECT(float(Out.get(1)) == 5);
}

__global__ void legal(int *Out, int Count) {
  namespace cg = cooperative_groups;
  auto Tile = cg::tiled_partition<8>(cg::this_thread_block());
  int Sum = 0;
  for (int I = 0; I <= Tile.meta_group_rank(); ++I)
    Sum += Tile.shfl(1, 0);
  if (threadIdx.x % 3)
    Sum += cg::coalesced_threads().shfl(0, 0);
  Sum += __shfl_down_sync(~0U, 1, 16) * (threadIdx.x < 16 ? 0 : Count - 50);
  Out[threadIdx.x] = Sum;
  // Lanes leave this loop at different times, and then exit.
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    if (__any_sync(~0U, I == 1))
      ++Out[threadIdx.x];
}
SCENARIO(Legal) {
  Buffer<int> Out(40);
  legal<<<1, 40>>>(Out, 50);
  EXPECT(Out.get(9) == 3);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

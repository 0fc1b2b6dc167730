// Correct kernels whose order or whose addresses are hard to follow.
//
// REQUIRES: wgmma
// RUN: %hopper_cucheck --cucheck=all -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %hopper_cucheck --cucheck=all -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// With no GPU, ptxas would not otherwise see such code.
// RUN: %driver -arch=sm_90a --cucheck=all -O0 -g --cuda-device-only -c %s -o %t.o

#include "Inputs/Ptx.h"
#include "Inputs/Relay.h"

#include <cooperative_groups.h>
#include <cuda/barrier>

// One thread frees a stage for its warp after ldmatrix, or for its warp group
// after wgmma.
template <int Consumers>
__global__ void releasedByOne(const int *In, unsigned *Out) {
  __shared__ __align__(1024) int Stage[512];
  __shared__ uint64_t Full, Empty;
  if (!threadIdx.x)
    initialize(shared(&Full), 1), initialize(shared(&Empty), 1);
  __syncthreads();
  unsigned Sum = 0;
  for (int Round = 0; Round < 4; ++Round)
    if (threadIdx.x == Consumers) {
      await(shared(&Empty), Round % 2 ^ 1);
      arriveExpecting(shared(&Full), sizeof(Stage));
      loadInBulk(shared(Stage), In, sizeof(Stage), shared(&Full));
    } else if (threadIdx.x < Consumers) {
      await(shared(&Full), Round % 2);
      Sum += loadMatrices(shared(Stage) + 16 * threadIdx.x);
      if (Consumers > 32)
        Sum += multiply<0>(describe(shared(Stage), 128, 256, 0));
      if (!threadIdx.x)
        arrive(shared(&Empty));
    }
  if (!threadIdx.x)
    *Out = Sum;
}
SCENARIO(ReleasedByOne) {
  Ramp In(512);
  Buffer<unsigned> Out(2);
  releasedByOne<32><<<1, 64>>>(In, Out);
  releasedByOne<128><<<1, 160>>>(In, Out + 1);
  EXPECT(Out.get(0) == 4 * (32 + 64 + 96) && Out.get(1) == Out.get(0));
}

// The addresses belong to no one variable, or have been to other lanes.
__device__ __noinline__ void arriveElsewhere(unsigned Barrier) { arrive(Barrier); }
__global__ void roundabout(const int *In, int *Out) {
  __shared__ int Even[32], Odd[32];
  __shared__ uint64_t Gate;
  if (!threadIdx.x)
    initialize(shared(&Gate), 32);
  __syncwarp();
  unsigned From = __shfl_sync(~0U, shared(Even), 0), To = __shfl_sync(~0U, shared(Odd), 0);
  unsigned Rebased = shared(Even + threadIdx.x) - From + To;
  copy(threadIdx.x % 2 ? shared(Odd + threadIdx.x) : shared(Even + threadIdx.x), In + threadIdx.x);
  if (threadIdx.x % 2 == 0)
    copy(Rebased, In + 1);
  PTX("cp.async.wait_all;" ::);
  arriveElsewhere(shared(&Gate));
  await(shared(&Gate), 0);
  *Out = Even[4] + Odd[5] + Odd[6];
}
SCENARIO(Roundabout) {
  Ramp In(32);
  Buffer<int> Out(1);
  roundabout<<<1, 32>>>(In, Out);
  EXPECT(Out.get() == 10);
}

// A value is read before the thread's own copy replaces it, and used after.
__global__ void readAhead(const int *In, int *Out, int Count) {
  __shared__ int Own[32];
  Own[threadIdx.x] = 7;
  int Old = Own[threadIdx.x];
  __nvvm_cp_async_ca_shared_global_4((__attribute__((address_space(3))) void *)(Own + threadIdx.x),
                                     (const __attribute__((address_space(1))) void *)In);
  if (threadIdx.x < Count)
    Out[threadIdx.x] = Old;
  __nvvm_cp_async_wait_all();
}
SCENARIO(ReadAhead) {
  Buffer<int> In(1), Out(4);
  readAhead<<<1, 32>>>(In, Out, 4);
  EXPECT(Out.get(3) == 7);
}

__global__ void barrierByName(int *Out) {
  __shared__ int Ranks[64];
  if (threadIdx.x < 32)
    __barrier_sync(0);
  else
    PTX("barrier.sync 0;" ::);
  if (threadIdx.x < 32)
    __barrier_sync_count(0, 64);
  else
    PTX("barrier.sync 0, 64;" ::);
  Ranks[threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Ranks[63 - threadIdx.x];
}
SCENARIO(BarrierByName) {
  Buffer<int> Out(64);
  barrierByName<<<1, 64>>>(Out);
  EXPECT(Out.get() == 63);
}

// One thread works for seconds, and keeps looking whether it should stop.
__global__ void patient(volatile int *Out) {
  __shared__ uint64_t Stop, Done;
  if (!threadIdx.x)
    initialize(shared(&Stop), 2), initialize(shared(&Done), 1), arrive(shared(&Stop));
  __syncthreads();
  if (!threadIdx.x) {
    for (uint64_t End = nanoseconds() + 2500000000; nanoseconds() < End && !isOver(shared(&Stop), 0);)
      *Out = 1;
    arrive(shared(&Done));
  }
  await(shared(&Done), 0);
}
SCENARIO(Patient) {
  Buffer<int> Out(1);
  patient<<<1, 32>>>(Out);
  EXPECT(Out.get() == 1);
}

__global__ void timedOut(int *Out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> Everyone, TooMany;
  if (!threadIdx.x)
    init(&Everyone, 32), init(&TooMany, 33);
  __syncthreads();
  Everyone.arrive_and_wait();
  Out[threadIdx.x] = 1 + TooMany.try_wait_for(TooMany.arrive(), cuda::std::chrono::milliseconds(20));
}
SCENARIO(TimedOut) {
  Buffer<int> Out(32);
  timedOut<<<1, 32>>>(Out);
  EXPECT(Out.get() == 1);
}

SCENARIO(Partitioned) {
  Ramp In(32);
  Buffer<int> Out(32);
  relay<<<1, 64>>>(In, Out, 5);
  EXPECT(Out.get() == 5 * 31);
}

// The visitor's end counts as its arrival at the owner's last barrier.
__global__ void __cluster_dims__(2) outlived(int *Out) {
  __shared__ int Value;
  auto Cluster = cooperative_groups::this_cluster();
  Value = 5 + blockIdx.x;
  Cluster.sync();
  if (blockIdx.x)
    *Out = *Cluster.map_shared_rank(&Value, 0);
  else
    Cluster.sync();
}
SCENARIO(Outlived) {
  Buffer<int> Out(1);
  outlived<<<2, 1>>>(Out);
  EXPECT(Out.get() == 5);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// Syncs of a grid and of a cluster order accesses of global memory.
//
// REQUIRES: gpu
// RUN: %cucheck --cucheck=race -std=c++17 -O2 %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: python3 %S/Inputs/each_bug.py %s %t.O2 %t.O0

#include "../Inputs/Scenarios.h"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// GridSync: global-race: 'Data'
__global__ void rotateInPlace(int *Data, int SkipsAt) {
  cg::grid_group Grid = cg::this_grid();
  for (int Round = 0; Round < 50; ++Round) {
    int Next = Data[(Grid.thread_rank() + blockDim.x) % Grid.size()];
    if (Round != SkipsAt)
      Grid.sync();
    Data[Grid.thread_rank()] = Next + 1;
    Grid.sync();
  }
}
SCENARIO(GridSync) {
  Buffer<int> Data(16 * 64);
  int SkipsAt = Extra ? 40 : -1;
  void *Arguments[] = {&Data.Data, &SkipsAt};
  cudaLaunchCooperativeKernel(rotateInPlace, 16, 64, Arguments);
  EXPECT(Data.get(7) == 50);
}

__device__ void shift(int *To, const int *From, bool Syncs = true) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  To[I] = From[(I + blockDim.x) % (gridDim.x * blockDim.x)] + 1;
  if (Syncs)
    cg::this_grid().sync();
}

// No phase reads the buffer that it writes, unless the two are one.
// SameBuffer: global-race
__global__ void pingPong(int *One, int *Other) {
  for (int Round = 0; Round < 10; ++Round) {
    shift(Other, One);
    shift(One, Other);
  }
}
SCENARIO(SameBuffer) {
  Buffer<int> One(16 * 64), Other(16 * 64);
  void *Arguments[] = {&One.Data, Extra ? &One.Data : &Other.Data};
  cudaLaunchCooperativeKernel(pingPong, 16, 64, Arguments);
  EXPECT(One.get(7) == 20);
}

// Blocks that have passed different calls of sync are in the same phase.
// OtherCall: global-race: 'One'
__global__ void inBranches(int *One, int *Other, int Reads) {
  if (blockIdx.x % 2) {
    cg::this_grid().sync();
    One[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  } else {
    cg::this_grid().sync();
    if (Reads)
      shift(Other, One, /*Syncs=*/false);
  }
}
SCENARIO(OtherCall) {
  Buffer<int> One(16 * 64), Other(16 * 64);
  void *Arguments[] = {&One.Data, &Other.Data, &Extra};
  cudaLaunchCooperativeKernel(inBranches, 16, 64, Arguments);
  EXPECT(One.get(64) == 1);
}

// OtherCluster: global-race: of block
__global__ void __cluster_dims__(2) inCluster(int *Data, int *Out, int By) {
  Data[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x;
  cg::this_cluster().sync();
  Out[blockIdx.x * blockDim.x + threadIdx.x] =
      Data[(blockIdx.x ^ By) * blockDim.x + threadIdx.x];
}
SCENARIO(OtherCluster) {
  Buffer<int> Data(4 * 64), Out(4 * 64);
  inCluster<<<4, 64>>>(Data, Out, Extra ? 2 : 1);
  EXPECT(Out.get(0) == 1);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

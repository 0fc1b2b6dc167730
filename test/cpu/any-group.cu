// A thread_group could be a grid, but runs if the program never makes one.
//
// RUN: %cpu_cucheck --cucheck=all -O2 %s -o %t
// RUN: %silent %t
// RUN: %cpu_cucheck -O0 %s -o %t.debug
// RUN: %silent %t.debug

#include "../Inputs/Scenarios.h"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__noinline__ __device__ int fromLast(cg::thread_group Group, int *Room) {
  Room[Group.thread_rank()] = threadIdx.x;
  Group.sync();
  return Room[Group.size() - 1];
}

__global__ void exchange(int *Out) {
  __shared__ int Room[64];
  Out[threadIdx.x] = fromLast(cg::this_thread_block(), Room);
}

SCENARIO(Block) {
  Buffer<int> Out(64);
  exchange<<<1, 64>>>(Out);
  EXPECT(Out.get() == 63);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// Bounds cross into another file, and an unchecked file still links and runs.
//
// RUN: %cucheck -O2 -fgpu-rdc -c %s -o %t.main.o
// RUN: %cucheck -O2 -fgpu-rdc -c -DCALLEE %s -o %t.checked.o
// RUN: %cucheck -O2 -fgpu-rdc -c -DCALLEE --cucheck=none %s -o %t.plain.o
// RUN: %cucheck -fgpu-rdc %t.main.o %t.checked.o -o %t.checked 2>&1 | count 0
// RUN: %cucheck -fgpu-rdc %t.main.o %t.plain.o -o %t.plain
// RUN: %silent %t.checked
// RUN: %silent %t.plain
// RUN: %fails %t.checked bugs | FileCheck %s --implicit-check-not='[cucheck-'

__device__ void fill(int *To, int Count);

#ifdef CALLEE
__device__ void fill(int *To, int Count) {
  for (int I = 0; I < Count; ++I)
    To[I] = I;
  // CHECK: :[[@LINE-1]]:{{.*}} 'Tile' [cucheck-shared-out-of-bounds]
}
#else
#include "../Inputs/Scenarios.h"

__global__ void stage(int *Out, int Count) {
  __shared__ int Tile[8];
  fill(Tile, Count);
  *Out = Tile[7];
}
SCENARIO(Linked) {
  Buffer<int> Out(1);
  stage<<<1, 1>>>(Out, 8 + Extra);
  EXPECT(Out.get() == 7);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
#endif

// The default stream is a rival of a program's only stream, after a warm-up too.
//
// RUN: %cucheck --cucheck=race -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %t bugs | %only_these

#include "Inputs/Async.h"

__global__ void count(int *Out) { ++Out[blockIdx.x * blockDim.x + threadIdx.x]; }

SCENARIO(afterWarmUp) {
  Device<int> Data(512 * 256);
  Stream Own(cudaStreamNonBlocking);
  for (int Round = 0; Round < 2; ++Round) {
    count<<<512, 256, 0, Own>>>(Data);
    if (!Round || !Extra)
      cudaStreamSynchronize(Own);
  }
  int First = Data.get();
  // CHECK: error: cudaMemcpy reads {{.*}} while kernel 'count' may still be writing it [cucheck-async-race]
  EXPECT(First == 2);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

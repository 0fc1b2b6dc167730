// A program's only stream races with the default one, also in large launches.
//
// RUN: %cucheck --cucheck=race -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %t afterWarmUp | %only_these
// RUN: %fails %t createdLate | %only_these --check-prefix=LATE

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

SCENARIO(createdLate) {
  Device<int> Data(512 * 256);
  count<<<512, 256>>>(Data);
  Stream Late(Extra ? cudaStreamNonBlocking : cudaStreamDefault);
  cudaMemsetAsync(Data, 0, Bytes, Late);
  // LATE: error: cudaMemsetAsync writes {{.*}} while kernel 'count' {{.*}} [cucheck-async-race]
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

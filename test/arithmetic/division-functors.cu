// A functor's division is checked where a library calls it on real elements only.
//
// RUN: %cucheck --cucheck=undefined -O2 %s -o %t.O2
// RUN: %cucheck --cucheck=undefined -O0 %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

#include <cub/device/device_select.cuh>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

/// All ids in the input are valid. The padding of the tile is not.
struct Id {
  int Number;

  __device__ int width() const { return Number == 7 || Number == 8 ? Number : 0; }
  __device__ bool operator==(const Id &Other) const {
    return 56 / width() == 56 / Other.width();
  }
};
// CHECK-LABEL: scenario Padded
SCENARIO(Padded) {
  Buffer<Id> In(4), Out(4);
  Buffer<int> Count(1);
  for (int I = 0; I < 4; ++I)
    In.set(I, {7 + I / 2});
  size_t Bytes = 0;
  cub::DeviceSelect::Unique(nullptr, Bytes, In.Data, Out.Data, Count.Data, 4);
  Buffer<char> Scratch(Bytes);
  cub::DeviceSelect::Unique(Scratch, Bytes, In.Data, Out.Data, Count.Data, 4);
  EXPECT(Count.get() == 2);
}

struct Invert {
  // CHECK-LABEL: scenario ElementWise
  // CHECK: division-functors.cu:[[@LINE+1]]:{{.*}} [cucheck-division-by-zero]
  __device__ int operator()(int Value) const { return 12 / Value; }
};
SCENARIO(ElementWise) {
  Buffer<int> Data(2);
  Data.set(0, 3);
  Data.set(1, Extra ? 0 : 4);
  thrust::transform(thrust::device, Data.Data, Data + 2, Data.Data, Invert());
  EXPECT(Data.get(1) == 3);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

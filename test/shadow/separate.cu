// The checks follow a kernel into another file, and trust one that has none.
//
// RUN: %cucheck --cucheck=all -O2 -rdc=true -fverify-intermediate-code -c %s -o %t.main.o
// RUN: %cucheck --cucheck=all -O2 -rdc=true -fverify-intermediate-code -c -DCHECKED %s -o %t.checked.o
// RUN: %cucheck --cucheck=none -O2 -rdc=true -c -DUNCHECKED %s -o %t.unchecked.o
// RUN: %cucheck --cucheck=all -rdc=true %t.main.o %t.checked.o %t.unchecked.o -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %one_per_race | %only_these

__device__ float twice(float Value);
__device__ void publish(int *Tile, bool Waits);
__device__ void publishUnseen(int *Tile);
__global__ void fillUnseen(unsigned char *Bytes);

#if defined(CHECKED)

__device__ float twice(float Value) { return 2 * Value; }
// CHECK-LABEL: scenario Argument
// CHECK: :[[@LINE-2]]:{{.*}} [cucheck-uninitialized-read]

__device__ void publish(int *Tile, bool Waits) {
  Tile[threadIdx.x] = threadIdx.x;
  if (Waits)
    __syncthreads();
}

#elif defined(UNCHECKED)

__device__ void publishUnseen(int *Tile) {
  Tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
}
__global__ void fillUnseen(unsigned char *Bytes) {
  Bytes[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x + blockIdx.x;
}

#else

#include "../Inputs/Scenarios.h"

__global__ void callTwice(float *Values) { Values[threadIdx.x] = twice(Values[threadIdx.x]); }
SCENARIO(Argument) {
  float *Values;
  cudaMalloc(&Values, 8 * sizeof(float));
  cudaMemset(Values, 0, (8 - Extra) * sizeof(float));
  callTwice<<<1, 8>>>(Values);
  cudaFree(Values);
}

__global__ void reverse(int *Out, bool IsChecked, bool Waits) {
  __shared__ int Tile[64];
  // A race must not also show as a read of what nothing has written yet.
  if (!Waits) {
    Tile[threadIdx.x] = 0;
    __syncthreads();
  }
  IsChecked ? publish(Tile, Waits) : publishUnseen(Tile);
  Out[threadIdx.x] = Tile[63 - threadIdx.x] + 1;
}
SCENARIO(Race) {
  Buffer<int> Out(64);
  reverse<<<1, 64>>>(Out, true, !Extra);
  // CHECK-LABEL: scenario Race
  // CHECK: [cucheck-shared-race]
  EXPECT(Out.get() == 64);
}

// CHECK-LABEL: scenario Unseen
__global__ void total(const unsigned char *Bytes, int *Out) {
  atomicAdd(Out, Bytes[blockIdx.x * blockDim.x + threadIdx.x]);
}
SCENARIO(Unseen) {
  Buffer<int> Out(64), Sum(1);
  reverse<<<1, 64>>>(Out, false, true);
  EXPECT(Out.get() == 64);
  unsigned char *Bytes;
  cudaMalloc(&Bytes, 4 * 256);
  fillUnseen<<<4, 256>>>(Bytes);
  total<<<4, 256>>>(Bytes, Sum);
  EXPECT(Sum.get() == 4 * 255 * 128);
  cudaFree(Bytes);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

#endif

// As many blocks run at once as would unchecked, and those blocks are checked.
// REQUIRES: gpu
// RUN: %cucheck -O2 %s -o %t && %silent %t
// RUN: %fails %t overrun | %only_these
// RUN: %cucheck -O0 -g %s -o %t && %silent %t
// RUN: %cucheck -O2 -rdc=true --cucheck=all %s -o %t && %silent %t

#include "../host/Inputs/Scenario.h"
#include <cooperative_groups.h>

constexpr int Threads = 512;

__global__ void rotate(int *Ring, int Size, int Shift) {
  int Own = blockIdx.x * Threads + threadIdx.x;
  Ring[Own] = Own;
  cooperative_groups::this_grid().sync();
  int Next = Ring[(Own + 1) % Size + Shift];
  // CHECK: residency.cu:[[@LINE-1]]:{{.*}} [cucheck-out-of-bounds]
  cooperative_groups::this_grid().sync();
  Ring[Own] = Next;
}

__global__ void number(int *Ring, int, int) { Ring[blockIdx.x * Threads + threadIdx.x] = 1; }

/// A barrier of the program's own, in an ordinary launch.
__global__ void meet(unsigned *Arrived, int *Ring) {
  if (threadIdx.x == 0) {
    atomicAdd(Arrived, 1);
    while (*(volatile unsigned *)Arrived < gridDim.x) {
    }
  }
  __syncthreads();
  Ring[blockIdx.x * Threads + threadIdx.x] = 2;
}

int first(const int *Ring) {
  int Value = 0;
  OK(cudaMemcpy(&Value, Ring, sizeof(int), Down));
  return Value;
}

int main(int argc, char **argv) {
  cudaDeviceProp Device;
  OK(cudaGetDeviceProperties(&Device, 0));
  int Each = Device.maxThreadsPerMultiProcessor / Threads;
  int Full = Each * Device.multiProcessorCount;
  int Size = Full * Threads, Shift = SCENARIO("overrun"), Told = 0;
  int *Ring = onDevice<int>(Size);
  void *Arguments[] = {&Ring, &Size, &Shift};

  OK(cudaLaunchCooperativeKernel((void *)rotate, Full, Threads, Arguments));
  EXPECT(first(Ring) == 1);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Told, rotate, Threads, 0));
  EXPECT(Told == Each);
  for (auto *Kernel : {rotate, number}) {
    EXPECT(cudaLaunchCooperativeKernel((void *)Kernel, Full + 1, Threads, Arguments) == cudaErrorCooperativeLaunchTooLarge);
    cudaGetLastError();
  }
  OK(cudaMemset(Ring, 0, sizeof(int)));
  OK(cudaLaunchCooperativeKernel((void *)number, Full, Threads, Arguments));
  EXPECT(first(Ring) == 1);

  unsigned *Arrived = onDevice<unsigned>(1);
  OK(cudaMemset(Arrived, 0, sizeof(unsigned)));
  meet<<<Full, Threads>>>(Arrived, Ring);
  EXPECT(first(Ring) == 2);

  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  OK(cudaLaunchCooperativeKernel((void *)rotate, Full, Threads, Arguments, 0, Stream));
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  OK(cudaGraphLaunch(Exec, Stream));
  EXPECT(first(Ring) == 1);

  // A small grid runs a clone, which must be launched cooperatively too.
  Size = 4 * Threads;
  for (int Repeat = 0; Repeat < 4; ++Repeat)
    OK(cudaLaunchCooperativeKernel((void *)rotate, 4, Threads, Arguments));
  EXPECT(first(Ring + Size - 1) == 0);
  OK(cudaFree(Ring));
  OK(cudaFree(Arrived));
}

// Each call that loads a kernel ahead of its launch loads its clones too. If one
// did not, the launch would wait for the kernel that waits for it.
// REQUIRES: gpu
// RUN: %cucheck -O2 %s -o %t && %silent %t
// RUN: %cucheck -O2 --cucheck=all %s -o %t && %silent %t

#include "../host/Inputs/Scenario.h"

__global__ void await(volatile int *Bell, int Wanted) {
  while (*Bell != Wanted) {
  }
}

template <int Number>
__global__ void ring(volatile int *Bells, int Which) {
  Bells[Which] = Number;
}

int *Bell;
cudaStream_t Waiting, Ringing;

template <int Number, typename Load>
void overlap(Load Preload) {
  OK(Preload((const void *)ring<Number>));
  await<<<1, 1, 0, Waiting>>>(Bell, Number);
  ring<Number><<<1, 1, 0, Ringing>>>(Bell, 0);
  OK(cudaDeviceSynchronize());
}

int main() {
  Bell = onDevice<int>(1);
  OK(cudaMemset(Bell, 0, sizeof(int)));
  OK(cudaStreamCreate(&Waiting));
  OK(cudaStreamCreate(&Ringing));
  cudaFuncAttributes Attributes;
  cudaFunction_t Function;
  size_t Bytes;
  int Blocks;
  overlap<1>([&](auto K) { return cudaFuncGetAttributes(&Attributes, K); });
  overlap<2>([&](auto K) { return cudaGetFuncBySymbol(&Function, K); });
  overlap<3>([&](auto K) { return cudaFuncSetCacheConfig(K, cudaFuncCachePreferL1); });
  overlap<4>([&](auto K) { return cudaFuncSetAttribute(K, cudaFuncAttributeMaxDynamicSharedMemorySize, 64); });
  overlap<5>([&](auto K) { return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, K, 32, 0); });
  overlap<6>([&](auto K) { return cudaOccupancyAvailableDynamicSMemPerBlock(&Bytes, K, 1, 32); });
  OK(cudaFree(Bell));
}

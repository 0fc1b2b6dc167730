// For `cucheck doctor`. With an argument, one thread too many is launched.

#include <cstdio>

__global__ void count(int *Out) { Out[threadIdx.x] = threadIdx.x; }

int main(int Argc, char **) {
  constexpr int Size = 32;
  int *Device = nullptr, Host[Size] = {};
  cudaMalloc(&Device, sizeof(Host));
  count<<<1, Size + (Argc > 1)>>>(Device);
  cudaMemcpy(Host, Device, sizeof(Host), cudaMemcpyDeviceToHost);
  cudaFree(Device);
  if (Host[Size - 1] == Size - 1)
    return 0;
  std::puts("the kernel's result is wrong");
  return 1;
}

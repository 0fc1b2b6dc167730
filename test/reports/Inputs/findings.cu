// Makes a kernel's error, a copy's error and a warning, in that order.

#include <cstdio>
#include <cstring>
#include <cucheck/cucheck.h>

template <int Value>
__global__ void fill(int *Out) {
  Out[threadIdx.x] = Value;
}

void shiftDown(int *Data) { cudaMemcpy(Data, Data + 1, 8, cudaMemcpyDeviceToDevice); }

int main(int argc, char **argv) {
  const char *Mode = argc > 1 ? argv[1] : "";
  int *Data;
  cudaMalloc(&Data, 64);
  if (!*Mode) {
    int *Part = Data + 4;
    cucheck_declare_slice(&Data, Part, 16, "\"q\" \\ {0} [a](1) \n\033[0m \xff \xc3\xa9");
    fill<7><<<1, 7>>>(Part);
    cudaDeviceSynchronize();
    shiftDown(Data);
  }
  if (!strcmp(Mode, "clean"))
    cudaFree(Data);
  else if (*Mode && strcmp(Mode, "leak"))
    return 2;
  puts("finished");
}

// A driver from before CUDA 12.3 cannot tell a function's name, and kernels are
// checked all the same. One from before 12.0 is refused. The program's own
// definitions stand for what those drivers lack.
// RUN: %cpu_cucheck -O2 %s -o %t -rdynamic
// RUN: %fails %t | %only_these
// RUN: %cpu_cucheck -O2 -DBEFORE_12 %s -o %t -rdynamic
// RUN: not %t 2>&1 | %only_these --check-prefix=REFUSED
// REFUSED: cucheck: error: the NVIDIA driver is too old

#include <cuda.h>

CUresult cuFuncGetName(const char **, CUfunction) { return CUDA_ERROR_NOT_SUPPORTED; }
#ifdef BEFORE_12
CUresult cuCtxGetId(CUcontext, unsigned long long *) { return CUDA_ERROR_NOT_SUPPORTED; }
#endif

template <typename Step>
static __global__ void apply(int *Out, Step Each) {
  Out[threadIdx.x] = Each(threadIdx.x);
  // CHECK: old-driver.cu:[[@LINE-1]]:{{.*}} [cucheck-out-of-bounds]
}

int main() {
  int *Out;
  cudaMalloc(&Out, 8 * sizeof(int));
  apply<<<1, 9>>>(Out, [] __device__(int I) { return 2 * I; });
  cudaDeviceSynchronize();
}

// A library that, like Thrust, clears the last error and drops it.

#include <cuda_runtime_api.h>

inline void probeAndClear() {
  cudaSetDevice(99);
  cudaGetLastError();
}

// A program's error check, in a file that cucheck does not compile.

#include <cuda_runtime_api.h>

extern "C" cudaError_t fetchUnchecked() { return cudaGetLastError(); }

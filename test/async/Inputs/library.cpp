// Built unchecked, and checked for races.

#include <cuda_runtime_api.h>

#ifdef CHECKED
void log() {}
#else
void drain() { cudaDeviceSynchronize(); }

void chain(cudaStream_t First, cudaStream_t Second) {
  cudaEvent_t Between;
  cudaEventCreate(&Between);
  cudaEventRecord(Between, First);
  cudaStreamWaitEvent(Second, Between, 0);
  cudaEventDestroy(Between);
}

void whenDone(void (*Call)()) {
  cudaDeviceSynchronize();
  Call();
}

extern "C" void cudaGetErrorsAndDrain() { cudaDeviceSynchronize(); }

extern "C" void cucheck_and_drain() { cudaDeviceSynchronize(); }

extern "C" void stream_wait_for(volatile int *Flag) {
  while (!*Flag) {
  }
}

cudaStream_t makeStream() {
  cudaStream_t New;
  cudaStreamCreate(&New);
  return New;
}
#endif

// CUDA 12's functions. They print their arguments, or pass them to the CPU device.

#include "cuda12.h"

#include <cstdio>

extern "C" {
cudaError_t cudaDeviceSetLimit(cudaLimit, size_t);
cudaError_t cudaDeviceGetLimit(size_t *, cudaLimit);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaDeviceReset();
}

template <typename... Types>
static cudaError_t say(const char *Format, Types... Values) {
  printf(Format, Values...);
  return cudaSuccess;
}

cudaError_t cudaMemcpyBatchAsync(void **, void **, size_t *Sizes, size_t Count,
                                 cudaMemcpyAttributes *, size_t *, size_t, size_t *Failed,
                                 cudaStream_t Stream) {
  return say("batch of %zu, %zu bytes, failIdx %s, stream %zu\n", Count, *Sizes,
             Failed ? "given" : "null", (size_t)Stream);
}

cudaError_t cudaMemcpy3DBatchAsync(size_t Count, cudaMemcpy3DBatchOp *, size_t *Failed,
                                   unsigned long long Flags, cudaStream_t Stream) {
  return say("3D batch of %zu, failIdx %s, flags %llu, stream %zu\n", Count,
             Failed ? "given" : "null", Flags, (size_t)Stream);
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t Count,
                             cudaGraphNodeParams *Fill) {
  return say("node after %zu, %zu bytes\n", Count, Fill->memset.width);
}

cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *,
                                const cudaGraphEdgeData *, size_t Count,
                                cudaGraphNodeParams *Fill) {
  return say("node after %zu, %zu bytes\n", Count, Fill->memset.width);
}

cudaError_t cudaMemPrefetchAsync(const void *, size_t Size, int Device, cudaStream_t Stream) {
  return say("prefetch of %zu bytes to %d, stream %zu\n", Size, Device, (size_t)Stream);
}

cudaError_t cudaLaunchCooperativeKernelMultiDevice(cudaLaunchParams *, unsigned Count,
                                                   unsigned Flags) {
  return say("launch on %u devices, flags %u\n", Count, Flags);
}

cudaError_t cudaThreadSetLimit(cudaLimit Which, size_t To) { return cudaDeviceSetLimit(Which, To); }
cudaError_t cudaThreadGetLimit(size_t *Out, cudaLimit Which) {
  return cudaDeviceGetLimit(Out, Which);
}
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

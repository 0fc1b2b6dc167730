// CUDA_API_PER_THREAD_DEFAULT_STREAM reaches the same calls as with nvcc.
// DEFINE: %{calls} = --cuda-host-only -S -emit-llvm -o - %s | FileCheck %s --check-prefix
// DEFINE: %{macro} = -DCUDA_API_PER_THREAD_DEFAULT_STREAM
// RUN: %driver --cucheck=none %{calls}=LEGACY
// RUN: %driver --cucheck=none %{macro} %{calls}=ALL
// RUN: %driver --cucheck=none -Xcompiler %{macro}=1 %{calls}=ALL
// RUN: %clang -fplugin=%plugin -fplugin-arg-cucheck-checks=none --offload-arch=sm_90 %{macro} %{calls}=ALL

// nvcc has read the runtime's header by the first line of a source, but not cuda.h.
// RUN: %driver --cucheck=none -DIN_SOURCE %{calls}=DRIVER

// RUN: %cucheck %{macro} -DCAPTURE %s -o %t
// RUN: %silent %t

#ifdef IN_SOURCE
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#endif
#include <cuda.h>

__global__ void kernel() {}
// LEGACY: call {{.*}}@cudaLaunchKernel(
// DRIVER: call {{.*}}@cudaLaunchKernel(
// ALL: call {{.*}}@cudaLaunchKernel_ptsz(

#ifdef CAPTURE
int main() {
  cudaGraph_t Graph;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  kernel<<<1, 1>>>();
  return cudaGetLastError() || cudaStreamEndCapture(cudaStreamPerThread, &Graph) ||
         cudaGraphDestroy(Graph);
}
#else
void wait() {
  cudaStreamSynchronize(0);
  // LEGACY: call {{.*}}@cudaStreamSynchronize(
  // DRIVER: call {{.*}}@cudaStreamSynchronize(
  // ALL: call {{.*}}@cudaStreamSynchronize_ptsz(
  cuMemsetD8(0, 0, 0);
  // LEGACY: call {{.*}}@cuMemsetD8_v2(
  // DRIVER: call {{.*}}@cuMemsetD8_v2_ptds(
  // ALL: call {{.*}}@cuMemsetD8_v2_ptds(
}
#endif

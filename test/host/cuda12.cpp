// The functions that CUDA 12 declares otherwise than CUDA 13 are checked too, and get their
// own arguments. The header here stands for that release, and Runtime.cpp for its cudart.
// RUN: %clang -c -I%cuda_include %S/Inputs/cuda12/Runtime.cpp -o %t.o
// RUN: %cpu_cucheck -O1 -isystem %S/Inputs/cuda12 %s %t.o -o %t
// RUN: %silent %t | FileCheck %s --check-prefix=CALLS --match-full-lines
// RUN: %fails %go_on %t bugs | %only_these
//
// RUN: not %cpu_cucheck -c -DUNKNOWN_FORM -isystem %S/Inputs/cuda12 %s -o %t.unknown.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN

#include <cuda12.h>

int main(int argc, char **) {
  size_t Extra = argc > 1, Failed = 0, Size = 64 + Extra, Limit = 0;
  void *To = nullptr, *From = nullptr;
  if (cudaMalloc(&To, 64) || cudaMalloc(&From, 256))
    return 1;
  auto *Stream = cudaStreamLegacy;

  cudaMemcpyBatchAsync(&To, &From, &Size, 1, nullptr, nullptr, 0, &Failed, Stream);
  // CHECK: cuda12.cpp:[[@LINE-1]]:3: error: cudaMemcpyBatchAsync writes 1 byte past the end {{.*}} [cucheck-copy-out-of-bounds]
  // CALLS: batch of 1, 64 bytes, failIdx given, stream 1

#if CUDART_VERSION >= 12080
  cudaMemcpy3DBatchOp Copy = {};
  Copy.dst.type = Copy.src.type = cudaMemcpyOperandTypePointer;
  Copy.dst.op.ptr.ptr = To;
  Copy.src.op.ptr.ptr = From;
  Copy.extent = {Size, 1, 1};
  cudaMemcpy3DBatchAsync(1, &Copy, &Failed, 0, Stream);
  // CHECK: cuda12.cpp:[[@LINE-1]]:3: error: cudaMemcpy3DBatchAsync writes 1 byte past the end {{.*}} [cucheck-copy-out-of-bounds]
  // CALLS: 3D batch of 1, failIdx given, flags 0, stream 1
#endif

  cudaGraphNode_t Nodes[3] = {};
  cudaGraphNodeParams Fill = {};
  Fill.type = cudaGraphNodeTypeMemset;
  Fill.memset = {To, Size, 0, 1, Size, 1};
  cudaGraphAddNode(Nodes, nullptr, Nodes + 1, 2, &Fill);
  // CHECK: cuda12.cpp:[[@LINE-1]]:3: error: cudaGraphAddNode writes 1 byte past the end {{.*}} [cucheck-copy-out-of-bounds]
  // CALLS: node after 2, 64 bytes
  cudaGraphAddNode_v2(Nodes, nullptr, Nodes + 1, nullptr, 1, &Fill);
  // CHECK: cuda12.cpp:[[@LINE-1]]:3: error: cudaGraphAddNode writes 1 byte past the end {{.*}} [cucheck-copy-out-of-bounds]
  // CALLS: node after 1, 64 bytes

  cudaMemPrefetchAsync(From, 16, cudaCpuDeviceId, Stream);
  // CALLS: prefetch of 16 bytes to -1, stream 1
  cudaLaunchCooperativeKernelMultiDevice(nullptr, 2, 1);
  // CALLS: launch on 2 devices, flags 1
  if (cudaThreadSetLimit(cudaLimitStackSize, 2048) ||
      cudaThreadGetLimit(&Limit, cudaLimitStackSize) || Limit != 2048 || cudaThreadSynchronize())
    return 1;

  // This frees both buffers, so neither leaks.
  cudaThreadExit();
  if (Extra)
    cudaFree(To);
  // CHECK: cuda12.cpp:[[@LINE-1]]:5: error: {{.*}} [cucheck-double-free]

#ifdef UNKNOWN_FORM
  cudaMemset(To, 0);
  // UNKNOWN: cuda12.cpp:[[@LINE-1]]:3: error: cucheck cannot check cudaMemset: this CUDA Toolkit gives it 2 parameters
#endif
}

// Unchecked, the CPU device ends a faulting kernel as the hardware does. It
// reports a deadlock, and keeps to its size.
// RUN: %cpu_cucheck -O1 --cucheck=none %s -o %t
// RUN: %t errors 2>&1 | FileCheck %s --check-prefix=ERRORS
// RUN: %fails %t barrier | FileCheck %s --check-prefix=BARRIER
// RUN: rm -f %t.log.* && %fails env CUCHECK_OPTIONS=halt_on_error=0:log_path=%t.log:json_path=%t.log %t barrier | count 0
// RUN: grep -h '"kind":"deadlock"' %t.log.*.jsonl | count 2
// RUN: grep -h '"type":"report"' %t.log.*.jsonl | grep -F '"file":"%s"'
// RUN: rm %t.log.*.jsonl && cat %t.log.* | FileCheck %s --check-prefix=BARRIER
// RUN: %fails env CUCHECK_CPU_OPTIONS=deadlock_seconds=1 %t spin | FileCheck %s --check-prefix=SPIN
// RUN: %t size | FileCheck %s --check-prefix=SIZE -DMB=8192
// RUN: env CUCHECK_CPU_OPTIONS=threads=3:memory_mb=100 %t size | FileCheck %s --check-prefix=SIZE -DMB=100
// RUN: %fails env CUCHECK_CPU_OPTIONS=memory_mb=lots %t size | FileCheck %s --check-prefix=OPTION
// OPTION: 'memory_mb=lots' needs a number from 1 to

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/resource.h>

__global__ void increment(int *Number) { ++*Number; }
__global__ void call(void (*Function)()) { Function(); }
__global__ void insist(int Number) { assert(Number > 0); }
__global__ void stop() { __trap(); }
__device__ __noinline__ int descend(volatile int *Above) {
  volatile int Own = *Above;
  return Own < 0 ? 0 : descend(&Own) + Own;
}
__global__ void recurse(int *Out) { *Out = descend(Out); }

static int *fresh() {
  int *Device;
  cudaMalloc(&Device, 8);
  return Device;
}

static void show() {
  void *Unused;
  cudaError_t AtLaunch = cudaGetLastError(), Error = cudaDeviceSynchronize();
  bool Sticks = cudaGetLastError() == Error && cudaMalloc(&Unused, 1) == Error;
  std::fprintf(stderr, "%d %s %d\n", AtLaunch, cudaGetErrorName(Error), Sticks);
  cudaDeviceReset();
}

static void errors() {
  increment<<<1, 1>>>(new int), show();
  // ERRORS: 0 cudaErrorIllegalAddress 1
  increment<<<1, 1>>>(fresh() + (1 << 28)), show();
  // ERRORS-NEXT: 0 cudaErrorIllegalAddress 1
  increment<<<1, 1>>>((int *)((char *)fresh() + 1)), show();
  // ERRORS-NEXT: 0 cudaErrorMisalignedAddress 1
  call<<<1, 1>>>(errors), show();
  // ERRORS-NEXT: 0 cudaErrorInvalidPc 1
  recurse<<<1, 1>>>(fresh()), show();
  // ERRORS-NEXT: 0 cudaErrorIllegalAddress 1
  stop<<<100, 100>>>(), show();
  // ERRORS-NEXT: 0 cudaErrorLaunchFailure 1
  insist<<<1, 1>>>(0), show();
  // ERRORS-NEXT: faults.cu:{{[0-9]+}}: void insist(int): block: [0,0,0], thread: [0,0,0] Assertion `Number > 0` failed.
  // ERRORS-NEXT: 0 cudaErrorAssert 1
  insist<<<1, 1025>>>(1), show();
  // ERRORS-NEXT: 9 cudaSuccess 1
}

__global__ void diverge() {
  if (threadIdx.x < 8)
    __syncwarp();
  // BARRIER: faults.cu:[[@LINE-1]]:5: error: a block is deadlocked: {{.*}} [cucheck-deadlock]
  // BARRIER: in diverge(), block (0,0,0)
  // BARRIER-NEXT: faults.cu:[[@LINE-3]]:5: note: thread (0,0,0) and 7 more wait here for the other lanes
  __syncthreads();
  // BARRIER: faults.cu:[[@LINE-1]]:3: note: thread (8,0,0) and 55 more wait here at a barrier
}

__global__ void spin(int *Flag) {
  // SPIN: faults.cu:[[@LINE+1]]:{{[0-9]+}}: error: a block is deadlocked: it spins
  for (; threadIdx.x == 0 && !atomicAdd(Flag, 0); __nanosleep(20))
    ;
  __syncthreads();
  *Flag = 1;
}

__global__ void meet() { __syncthreads(); }

static void size() {
  size_t Free, Total;
  char *All, *More;
  cudaMemGetInfo(&Free, &Total);
  bool Fits = !cudaMalloc(&All, Free) && !cudaMemset(All + Free - 1, 1, 1);
  bool IsFull = cudaMalloc(&More, 1) == cudaErrorMemoryAllocation;
  meet<<<50000, 64>>>();
  cudaDeviceSynchronize();
  rusage Usage;
  getrusage(RUSAGE_SELF, &Usage);
  std::printf("%zu MB, %d %d, small %d\n", Total >> 20, Fits, IsFull, Usage.ru_maxrss < 80 << 10);
  // SIZE: [[MB]] MB, 1 1, small 1
}

int main(int, char **Argv) {
  std::string Which = Argv[1];
  if (Which == "errors")
    errors();
  else if (Which == "size")
    size();
  else if (Which == "barrier")
    diverge<<<1, 64>>>();
  else if (Which == "spin")
    spin<<<3, 64>>>(fresh());
  else
    return 2;
  cudaDeviceSynchronize();
}

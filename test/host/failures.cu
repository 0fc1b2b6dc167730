// A failure is explained if the program ignores it, or else on request.
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: env CUCHECK_OPTIONS=report_handled_errors=1 %t 2>&1 | %only_these --check-prefix=HANDLED
// RUN: %fails %go_on %t ignored | %only_these
// RUN: %fails %t assert | %only_these --check-prefix=ASSERT
// RUN: %silent %t checked-assert
// RUN: %fails %t trap | %only_these --check-prefix=TRAP
// RUN: %fails %t child | %only_these --check-prefix=CHILD

#include "Inputs/Scenario.h"
#include <cassert>
#include <sys/wait.h>
#include <unistd.h>

__global__ void idle() {}
__global__ void stop() { __trap(); }

__global__ void insist(int Limit) {
  assert(threadIdx.x != Limit);
  // ASSERT: failures.cu:[[@LINE-1]]:{{.*}} error: insist(int) failed with cudaErrorAssert {{.*}} [cucheck-api-error]
  // ASSERT: an assert failed in block (0,0,0), thread (5,0,0)
}

void handled() {
  void *Block;
  EXPECT(cudaMalloc(&Block, hide(size_t{1} << 50)) == cudaErrorMemoryAllocation);
  // HANDLED: failures.cu:[[@LINE-1]]:{{.*}} warning: cudaMalloc failed with cudaErrorMemoryAllocation (out of memory) [cucheck-api-error]
  // HANDLED: it asked for 1125899906842624 bytes
  (void)cudaSetDevice(hide(99));
  // HANDLED: failures.cu:[[@LINE-1]]:{{.*}} warning: cudaSetDevice failed {{.*}} [cucheck-api-error]
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  idle<<<1, hide(2048)>>>();
  // HANDLED: failures.cu:[[@LINE-1]]:{{.*}} warning: idle() did not run: a block has 2048 threads, {{.*}} [cucheck-launch-config]
  // HANDLED-NOT: did not check
  EXPECT(cudaGetLastError() != cudaSuccess);

  idle<<<1, 1024, 48 << 10>>>();
  cudaStreamQuery(nullptr);
  OK(cudaDeviceSynchronize());
}

void ignored() {
  hide(idle)();
  // CHECK: failures.cu:[[@LINE-1]]:{{.*}} the launch failed with cudaErrorMissingConfiguration {{.*}} [cucheck-api-error]
  // CHECK: hint: the kernel is called like a function
  idle<<<hide(0), 32>>>();
  // CHECK: failures.cu:[[@LINE-1]]:{{.*}} error: idle() did not run: the grid has 0 blocks [cucheck-launch-config]
  // CHECK: and the program did not check
  idle<<<256, hide(4000)>>>();
  // CHECK: failures.cu:[[@LINE-1]]:{{.*}} 4000 threads, 2976 more than the limit of 1024 [cucheck-launch-config]
  // CHECK: hint: are the two swapped?
  cudaLaunchKernel((void *)idle, dim3(1, hide(70000)), 1, nullptr);
  // CHECK: failures.cu:[[@LINE-1]]:{{.*}} gridDim.y is 70000, 4465 more than the limit of 65535 [cucheck-launch-config]
  idle<<<1, 1, hide(50000)>>>();
  // CHECK: failures.cu:[[@LINE-1]]:{{.*}} 50000 bytes of dynamic shared memory, 848 more than the limit of 49152 [cucheck-launch-config]
  // CHECK: hint: opt in first
  cudaMemset(hide<void *>(nullptr), 0, 4);
  // CHECK: failures.cu:[[@LINE-1]]:3: error: cudaMemset failed with {{.*}} [cucheck-api-error]
  // CHECK: the destination is null
}

// Reading the last error does not make the parent the process that uses CUDA.
int failInChild() {
  (void)cudaGetLastError();
  if (fork() == 0) {
    cudaSetDevice(hide(99));
    // CHILD: failures.cu:[[@LINE-1]]:5: error: cudaSetDevice failed {{.*}} [cucheck-api-error]
    return 0;
  }
  int Status = 0;
  wait(&Status);
  return WEXITSTATUS(Status);
}

int main(int argc, char **argv) {
  if (SCENARIO("child"))
    return failInChild();
  handled();
  if (SCENARIO("ignored"))
    ignored();
  if (SCENARIO("assert")) {
    insist<<<1, 8>>>(5);
    // ASSERT: failures.cu:[[@LINE-1]]:{{.*}} note: launched here
    cudaDeviceSynchronize();
  }
  if (SCENARIO("checked-assert")) {
    insist<<<1, 8>>>(5);
    EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
  }
  if (SCENARIO("trap")) {
    stop<<<1, 1>>>();
    // TRAP: failures.cu:[[@LINE-1]]:{{.*}} error: stop() failed with {{.*}} [cucheck-api-error]
    cudaDeviceSynchronize();
    // TRAP: failures.cu:[[@LINE-1]]:5: note: this call returned the error
  }
}

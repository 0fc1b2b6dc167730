// Sizes and types that CUDA accepts, beside the honest code that looks the same.
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %t bugs 2>&1 | %only_these

#include "Inputs/Scenario.h"
#include <vector>

constexpr int N = 256;
__constant__ double Scales[4];
__device__ float Infinity;

/// Only the first launches of a kernel are watched, so each case has its own.
template <int Case>
__global__ void twice(float *Values, int Count) {
  if (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count)
    Values[I] *= 2;
}

/// A buffer on each side, and a kernel that has a thread for each element.
template <int Case>
struct Job {
  int Count;
  std::vector<float> Host = std::vector<float>(Count, 1);
  float *Device = onDevice<float>(Count);

  void send() { OK(cudaMemcpy(Device, Host.data(), Count * sizeof(float), Up)); }
  void run(int Used) { twice<Case><<<(Count + 63) / 64, 64>>>(Device, Used); }
  ~Job() { OK(cudaFree(Device)); }
};

void honest() {
  { // Four chunks, each of as many bytes as there are elements.
    Job<__LINE__> J{N};
    for (int I = 0; I < N; I += N / 4)
      OK(cudaMemcpy(J.Device + I, J.Host.data() + I, hide(N), Up));
    J.run(N);
    for (int I = 0; I < N; I += N / 4)
      OK(cudaMemcpy(J.Host.data() + I, J.Device + I, hide(N), Down));
    EXPECT(J.Host.back() == 2);
  }
  { // A quarter of the capacity is in use.
    Job<__LINE__> J{N};
    size_t Size = hide(N / 4) * sizeof(float);
    OK(cudaMemcpy(J.Device, J.Host.data(), Size, Up));
    J.run(N / 4);
    OK(cudaMemcpy(J.Host.data(), J.Device, Size, Down));
  }
  { // Element 0 is the result, and is then looked at as bits.
    Job<__LINE__> J{N};
    J.send();
    J.run(N);
    OK(cudaMemcpy(J.Host.data(), J.Device, sizeof(float), Down));
    unsigned Bits;
    OK(cudaMemcpy(&Bits, J.Device, sizeof(Bits), Down));
    EXPECT(Bits == 0x40000000);
    OK(cudaMemset(J.Device, hide(0.0f), N * sizeof(float)));
    OK(cudaMemset(J.Device, hide(0x7f7f7f7f), N * sizeof(float)));
  }
  int Pattern = 0x7f800000;
  OK(cudaMemcpyToSymbol(Infinity, &Pattern, sizeof(Pattern)));
}

void sizes() {
  {
    Job<__LINE__> J{N};
    cudaMemcpy(J.Device, J.Host.data(), hide(N), Up);
    // CHECK: wrong.cu:[[@LINE-1]]:5: warning: the size given to cudaMemcpy is 256, the number of elements in 'Buffer', but it counts bytes [cucheck-size-mismatch]
    // CHECK: hint: multiply it by `sizeof(float)`
    J.run(N);
  }
  {
    Job<__LINE__> J{N};
    J.send();
    J.run(N);
    cudaMemcpy(J.Host.data(), J.Device, hide(N), Down);
    // CHECK: wrong.cu:[[@LINE-1]]:5: warning: {{.*}} [cucheck-size-mismatch]
  }
  {
    Job<__LINE__> J{10};
    cudaMemset(J.Device, 0, hide(10));
    // CHECK: wrong.cu:[[@LINE-1]]:5: warning: the size given to cudaMemset is 10, {{.*}} [cucheck-size-mismatch]
    J.run(10);
  }
  {
    Job<__LINE__> J{N};
    J.send();
    J.run(N);
    cudaMemcpy(J.Host.data(), J.Device, hide(16) * sizeof(float), Down);
    // CHECK: wrong.cu:[[@LINE-1]]:5: warning: only 16 floats (64 bytes) of the 256 floats (1024 bytes) in 'Buffer' are copied back [cucheck-partial-copy]
  }
}

void types() {
  Job<__LINE__> J{N};
  cudaMemset(J.Device, hide(1.0f), N * sizeof(float));
  // CHECK: wrong.cu:[[@LINE-1]]:3: warning: cudaMemset sets bytes, but is given a floating-point value [cucheck-type-mismatch]
  // CHECK: each float has the bits 0x1010101
  cudaMemset(J.Device, hide(1000), N * sizeof(float));
  // CHECK: wrong.cu:[[@LINE-1]]:3: warning: cudaMemset sets bytes, but is given 1000 [cucheck-type-mismatch]
  cudaMemcpyToSymbol(Scales, J.Host.data(), hide(16));
  // CHECK: wrong.cu:[[@LINE-1]]:3: warning: the elements of 'Scales' are 'double', but those of 'J.Host' are 'float' [cucheck-type-mismatch]
  std::vector<int> Integers(N);
  cudaMemcpy(J.Device, Integers.data(), N * sizeof(int), Up);
  twice<0><<<1, N>>>(J.Device, N);
  // CHECK: wrong.cu:[[@LINE-1]]:{{.*}} warning: the kernel treats 'Values' as 'float', but the host's elements are 'int' [cucheck-type-mismatch]
}

/// Never freed, so that its report waits for the exit.
void atExit() {
  auto *J = new Job<1>{N};
  J->send();
  J->run(N);
  cudaMemcpy(J->Host.data(), J->Device, hide(16) * sizeof(float), Down);
  // CHECK: wrong.cu:[[@LINE-1]]:3: warning: {{.*}} [cucheck-partial-copy]
  // CHECK: note: twice<1>(float*, int), launched here
  // CHECK: [cucheck-leak]
}

int main(int argc, char **argv) {
  honest();
  if (SCENARIO("bugs")) {
    sizes();
    types();
    atExit();
  }
}

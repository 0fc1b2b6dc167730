// Asking how many devices there are is a way to find that there are none. This is the real
// cudart, wherever the test runs.
// RUN: %driver -O2 %s -o %t
// DEFINE: %{run} = env CUDA_VISIBLE_DEVICES=-1 %t
// RUN: %silent %{run} tested
// RUN: %silent %{run} returned
// RUN: %fails %{run} unheeded | %only_these

#include "Inputs/Scenario.h"

int countDevices() {
  int Count = 0;
  cudaGetDeviceCount(&Count);
  return Count;
}

int main(int argc, char **argv) {
  if (SCENARIO("tested")) {
    int Count = 0;
    cudaGetDeviceCount(&Count);
    EXPECT(Count < 1);
    cudaDeviceReset();
  }
  if (SCENARIO("returned"))
    EXPECT(!countDevices());
  if (SCENARIO("unheeded")) {
    printf("%d devices\n", countDevices());
    cudaSetDevice(0);
    // CHECK: no-device.cpp:[[@LINE-1]]:5: error: cudaSetDevice failed {{.*}} [cucheck-api-error]
    cudaDeviceSynchronize();
  }
}

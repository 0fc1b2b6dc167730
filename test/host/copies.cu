// Both ends of each form of copy, its direction, and overlap.
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %go_on %t bugs | %only_these
// RUN: %fails %t bugs | %only_these --check-prefix=HALT
//
// The same in a debug build, with the _ptds and _ptsz forms.
// RUN: %cucheck -O0 -g -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t.debug
// RUN: %silent %t.debug
// RUN: %fails %go_on %t.debug bugs | %only_these

#include "Inputs/Scenario.h"
#include <vector>

__constant__ int Weights[9];
__device__ float *Samples;
int Table[12];

void honest() {
  int *Device = onDevice<int>(64);
  std::vector<int> Host(64), Back(64);
  for (int I = 0; I < 64; ++I)
    Host[I] = I;
  OK(cudaMemcpy(Device, Host.data(), 256, cudaMemcpyDefault));
  OK(cudaMemcpy(Device + 64, Host.data() + 64, 0, Up));
  // The left half of each row goes to the right half; the last row is cut short.
  OK(cudaMemcpy2D(Device + 4, 32, Device, 32, 16, 8, Across));
  OK(cudaMemset2D(Device + 7, 32, 0xff, 4, 8));
  OK(cudaMemcpy(Back.data(), Device, 256, Down));
  EXPECT(Back[62] == 58 && Back[63] == -1);

  OK(cudaMemcpyToSymbol(Weights, Host.data(), 32, 4));
  OK(cudaMemcpyFromSymbol(Table + 11, Weights, 4, 32));
  EXPECT(Table[11] == 7);
  OK(cudaMemcpyToSymbol(Samples, &Device, sizeof(Device)));

  cudaMemcpy3DParms P = {};
  OK(cudaMalloc3D(&P.dstPtr, make_cudaExtent(16, 4, 4)));
  OK(cudaMemset3D(P.dstPtr, 0, make_cudaExtent(16, 4, 4)));
  P.srcPtr = make_cudaPitchedPtr(Host.data(), 16, 16, 4);
  P.srcPos = P.dstPos = make_cudaPos(8, 2, 2);
  P.extent = make_cudaExtent(8, 2, 2);
  P.kind = Up;
  OK(cudaMemcpy3D(&P));

  // Registering a part of a buffer does not make it smaller.
  OK(cudaHostRegister(Host.data() + 16, 64, cudaHostRegisterDefault));
  OK(cudaMemcpy(Device, Host.data() + 16, 16 * sizeof(int), Up));
  OK(cudaHostUnregister(Host.data() + 16));
  int *Managed;
  OK(cudaMallocManaged(&Managed, 256));
  OK(cudaMemcpy(Managed, Device, 256, Down));
  OK(cudaMemcpy(Managed, Host.data(), 256, Up));
  for (void *Each : {(void *)Device, (void *)Managed, P.dstPtr.ptr})
    OK(cudaFree(Each));
}

void hostEnds(int *Device) {
  int *Heap = (int *)malloc(hide(10));
  cudaMemcpy(Heap, Device, hide(12), Down);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy writes 2 bytes past the end of 'Heap' [cucheck-copy-out-of-bounds]
  // CHECK: copies.cu:[[@LINE-3]]:{{.*}} note: 'Heap' allocated here by malloc
  // HALT: [cucheck-copy-out-of-bounds]
  free(Heap);
  cudaMemcpy(Device, hide(Heap), hide(4), Up);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy reads {{.*}} after it was freed [cucheck-use-after-free]
  // CHECK: copies.cu:[[@LINE-3]]:{{.*}} note: {{.*}} freed here

  int *Host = new int[4], Start = hide(2);
  cudaMemcpy(Device, Host + Start, hide(16), Up);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy reads 8 bytes past the end {{.*}} [cucheck-copy-out-of-bounds]
  // CHECK: copies.cu:[[@LINE-3]]:{{.*}} note: 'Host' allocated here by new[]
  cudaMemcpy(Device, &Host[Start], hide(16), Up);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy reads 8 bytes past the end of 'Host' [cucheck-copy-out-of-bounds]
  // CHECK: copies.cu:[[@LINE-6]]:{{.*}} note: 'Host' allocated here by new[]
  delete[] Host;
  std::vector<int> Values(4);
  cudaMemcpy(Device, &Values[Start], hide(16), Up);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy reads 8 bytes past the end of 'Values' [cucheck-copy-out-of-bounds]

  int Stack[4] = {};
  cudaMemcpyAsync(Device, Stack, hide(20), Up);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpyAsync reads 4 bytes past the end of 'Stack' [cucheck-copy-out-of-bounds]
  // CHECK: hint: that is exactly one element too many
  cudaMemcpy(Table + 1, Device, hide(sizeof(Table)), Down);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy writes 4 bytes past the end of 'Table' [cucheck-copy-out-of-bounds]
  std::vector<char> Packed(15 * 5);
  cudaMemcpy2D(Packed.data(), hide(16), Device, 16, 15, 5, Down);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy2D writes 4 bytes past the end of 'Packed' [cucheck-copy-out-of-bounds]
  // CHECK: hint: the rows of this buffer have no padding, so its pitch is 15
}

void deviceEnds(int *Device) {
  for (int I = 0; I < 3; ++I)
    cudaMemset(Device + hide(-1), 0, 8);
  // CHECK: copies.cu:[[@LINE-1]]:5: error: cudaMemset writes 4 bytes before the start of 'Buffer' [cucheck-copy-out-of-bounds]
  cudaMemset(Device, 0, hide(-4));
  // CHECK: copies.cu:[[@LINE-1]]:3: error: {{.*}} [cucheck-copy-out-of-bounds]
  // CHECK: hint: the size looks like a negative number
  cudaMemset3D(make_cudaPitchedPtr(Device, 16, 16, 4), 0, make_cudaExtent(16, 4, hide(5)));
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemset3D writes 64 bytes past the end of 'Buffer' [cucheck-copy-out-of-bounds]

  cudaMemcpyToSymbol(Weights, Table, hide(36), hide(4));
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpyToSymbol writes 4 bytes past the end of 'Weights' [cucheck-copy-out-of-bounds]
  // CHECK: 'Weights' holds 9 ints (36 bytes) of device memory
  cudaMemcpyFromSymbolAsync(Table, Samples, hide(48), 0, Down);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpyFromSymbolAsync reads 40 bytes past the end of 'Samples' [cucheck-copy-out-of-bounds]
  // CHECK: hint: if the symbol is a pointer
}

void arguments(int *Device) {
  cudaMemcpy(Table, Device, 48, hide(Up));
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy is told cudaMemcpyHostToDevice, but its destination 'Table' is host memory [cucheck-copy-direction]
  // CHECK: hint: the destination comes first
  cudaMemcpyToSymbol(Weights, Device, hide(36));
  // CHECK: copies.cu:[[@LINE-1]]:3: error: {{.*}} its source 'Device' is device memory [cucheck-copy-direction]
  cudaMemcpy(Device + 1, Device, hide(16), Across);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: {{.*}} overlap by 12 bytes [cucheck-copy-overlap]
  cudaMemcpy2D(Device, hide(4), Table, 16, 16, 3, Up);
  // CHECK: copies.cu:[[@LINE-1]]:3: error: cudaMemcpy2D failed with {{.*}} [cucheck-api-error]
  // CHECK: the destination's pitch is 4 bytes, less than a row of 16 bytes
}

int main(int argc, char **argv) {
  honest();
  if (!SCENARIO("bugs"))
    return 0;
  int *Device = onDevice<int>(64);
  hostEnds(Device);
  deviceEnds(Device);
  arguments(Device);
}
// CHECK: note: copy-out-of-bounds happened 3 times here

// The launch's proof covers the addresses of PTX. Each buffer fits exactly, and
// with 16 bytes fewer the proof fails and the access is reported.
//
// REQUIRES: wgmma
// RUN: %hopper_cucheck -O2 -fverify-intermediate-code -Rpass=cucheck %s -o %t.O2 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %hopper_cucheck -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: env CUCHECK_OPTIONS=verbosity=1 %silent %t.O2 | FileCheck %s --check-prefix=PROVED
// RUN: %silent %t.O0
// RUN: %each_bug %t.O2 | %only_these
// RUN: %each_bug %t.O0 | %only_these

#include "Inputs/Ptx.h"

extern __shared__ __align__(1024) char Aligned[];

// REMARK: remark: ring: 2 checked (2 of them provable
// PROVED: ring({{.*}}) runs with its proof
__global__ void ring(const int *In, int Steps) {
  for (int Step = 0; Step < Steps; ++Step)
    copy(shared(Aligned) + Step % 3 * 128 + 4 * threadIdx.x, In + 32 * Step + threadIdx.x);
  PTX("cp.async.wait_all;" ::);
}
// CHECK-LABEL: scenario Ring
// CHECK: write of 4 bytes {{.*}} 'Aligned' [cucheck-shared-out-of-bounds]
SCENARIO(Ring) {
  Ramp In(32 * 7);
  ring<<<1, 32, 3 * 128 - 16 * Extra>>>(In, 7);
  cudaDeviceSynchronize();
}
// CHECK-LABEL: scenario Source
// CHECK: read of 4 bytes {{.*}} 'In' [cucheck-out-of-bounds]
SCENARIO(Source) {
  Ramp In(32 * 7 - 4 * Extra);
  ring<<<1, 32, 3 * 128>>>(In, 7);
  cudaDeviceSynchronize();
}

// The swizzle takes the last row's first chunk to its end.
// REMARK: remark: swizzled: 1 checked (1 of them provable
// PROVED: swizzled({{.*}}) runs with its proof
__global__ void swizzled(int Tiles) {
  unsigned Row = shared(Aligned) + 128 * threadIdx.x;
#pragma nounroll
  for (int Tile = 0; Tile < Tiles; ++Tile, Row += 4096)
    loadMatrices(Row ^ (Row >> 3 & 0x70));
}
// CHECK-LABEL: scenario Swizzled
// CHECK: read of 16 bytes {{.*}} 'Aligned' [cucheck-shared-out-of-bounds]
SCENARIO(Swizzled) {
  swizzled<<<1, 32, 2 * 4096 - 16 * Extra>>>(2);
  cudaDeviceSynchronize();
}

// REMARK: remark: described: 2 checked (2 of them provable
// PROVED: described({{.*}}) runs with its proof
__global__ void described(int Tiles) {
#pragma nounroll
  for (int Tile = 0; Tile < Tiles; ++Tile)
    multiply<0>(describe(shared(Aligned) + 2048 * Tile, 128, 256, 0));
}
// CHECK-LABEL: scenario Described
// CHECK: read of 2048 bytes {{.*}} 'Aligned' [cucheck-shared-out-of-bounds]
SCENARIO(Described) {
  described<<<1, 128, 3 * 2048 - 16 * Extra>>>(3);
  cudaDeviceSynchronize();
}

// Where this leads depends on the variable's address.
// REMARK: remark: loose: 1 checked (0 of them provable
__global__ void loose() {
  __shared__ __align__(16) char Tile[512];
  loadMatrices((shared(Tile) + 16 * threadIdx.x) ^ 0x70);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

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
// PROVED-NOT: described({{.*}}) runs with all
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

// CHECK-LABEL: scenario FarTile
// CHECK: read of 2048 bytes {{.*}} 'Aligned' [cucheck-shared-out-of-bounds]
SCENARIO(FarTile) {
  cudaFuncSetAttribute(described, cudaFuncAttributeMaxDynamicSharedMemorySize, 70 * 2048);
  described<<<1, 128, 70 * 2048 - 16 * Extra>>>(70);
  cudaDeviceSynchronize();
}

// The offset is added before the conversion.
__global__ void converted(int Offset) {
  __shared__ int Words[32];
  unsigned Start = 0;
  asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }" : "=r"(Start) : "l"(uint64_t(Words) + Offset));
  PTX("st.shared.u32 [%0], %0;" ::"r"(Start + threadIdx.x % 32 * 4));
}
// CHECK-LABEL: scenario Converted
// CHECK: write of 4 bytes {{.*}} 'Words' [cucheck-shared-out-of-bounds]
SCENARIO(Converted) {
  converted<<<1, 32>>>(16 * Extra);
  cudaDeviceSynchronize();
}

// These keep their tests, since their ranges would fail the proof.
// REMARK: remark: ragged: 2 checked (0 of them provable
__global__ void ragged(const int *In, int Count) {
  for (int Start = 0; Start < Count; Start += 32)
    if (Start + threadIdx.x < Count)
      copy(shared(Aligned) + 4 * threadIdx.x, In + Start + threadIdx.x);
}
// REMARK: remark: byData: 2 checked (1 of them provable
__global__ void byData(const unsigned char *In) {
  PTX("red.shared.add.u32 [%0], 1;" ::"r"(shared(Aligned) + 4 * In[threadIdx.x]));
}

// Where this leads depends on the variable's address.
// REMARK: remark: loose: 1 checked (0 of them provable
__global__ void loose() {
  __shared__ __align__(16) char Tile[512];
  loadMatrices((shared(Tile) + 16 * threadIdx.x) ^ 0x70);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

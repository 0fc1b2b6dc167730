// With the init and race checks, a loop over tiles is not unrolled on request.
//
// RUN: %device_ir -O2 --cucheck=all %s | FileCheck %s --check-prefix=DEEP
// RUN: %device_ir -O2 %s | FileCheck %s --check-prefix=PLAIN

// DEEP-LABEL: define {{.*}} @tiles(
// DEEP-COUNT-2: asm sideeffect "// round"
// DEEP-NOT: asm sideeffect "// round"
// DEEP: {{^}}}
// PLAIN-LABEL: define {{.*}} @tiles(
// PLAIN-COUNT-256: asm sideeffect "// round"
extern "C" __global__ void tiles(int *Out) {
#pragma unroll
  for (int Tile = 0; Tile < 128; ++Tile) {
    __syncthreads();
#pragma unroll
    for (int I = 0; I < 2; ++I) {
      asm volatile("// round");
      Out[threadIdx.x] += Out[I + Tile];
    }
  }
}

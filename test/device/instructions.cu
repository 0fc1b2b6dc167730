// Intrinsics and inline PTX are checked too.
//
// REQUIRES: gpu
// RUN: %cucheck -O2  -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck -O0 -g  -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

#include <cuda_pipeline.h>
#include <mma.h>

__global__ void scoped(int *Bins, int Index) {
  atomicAdd_block(Bins + Index, 1);
  // CHECK-LABEL: scenario Scoped
  // CHECK: :[[@LINE-2]]:{{.*}} atomic update {{.*}} 'Bins' [cucheck-out-of-bounds]
}
SCENARIO(Scoped) {
  Buffer<int> Bins(4);
  scoped<<<1, 8>>>(Bins, 3 + Extra);
  EXPECT(Bins.get(3) == 8);
}

__global__ void matrix(float *Out, int Stride) {
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, float> Sum;
  fill_fragment(Sum, 1.0f);
  store_matrix_sync(Out, Sum, Stride, mem_row_major);
  // CHECK-LABEL: scenario Matrix
  // CHECK: :[[@LINE-2]]:{{.*}} write of 1504 bytes {{.*}} 'Out' [cucheck-out-of-bounds]
}
SCENARIO(Matrix) {
  Buffer<float> Out(256);
  matrix<<<1, 32>>>(Out, 16 + 8 * Extra);
  EXPECT(Out.get(255) == 1);
}

__global__ void pipeline(const int *In, int *Out, int Shift) {
  __shared__ alignas(16) int Staged[8];
  __pipeline_memcpy_async(Staged + 4 * (threadIdx.x + Shift), In, 16);
  // CHECK-LABEL: scenario Pipeline
  // CHECK: :[[@LINE-2]]:{{.*}} write of 16 bytes {{.*}} 'Staged' [cucheck-shared-out-of-bounds]
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  *Out = Staged[7];
}
SCENARIO(Pipeline) {
  Buffer<int> In(4), Out(1);
  In.set(3, 9);
  pipeline<<<1, 2>>>(In, Out, Extra);
  EXPECT(Out.get() == 9);
}

__global__ void assembly(int *Data, int Extra) {
  int A = 0, B = 0;
  // CHECK-LABEL: scenario Assembly
  // CHECK: :[[@LINE+1]]:{{.*}} read of 8 bytes {{.*}} 'Data' [cucheck-out-of-bounds]
  asm volatile("ld.global.cs.v2.s32 {%0, %1}, [%2+8];"
               : "=r"(A), "=r"(B)
               : "l"(Data + 2 * Extra));
  // CHECK: :[[@LINE+1]]:{{.*}} atomic update {{.*}} [cucheck-out-of-bounds]
  asm volatile("red.global.add.s32 [%0], %1;" ::"l"(Data - Extra), "r"(A + B));
  // CHECK: :[[@LINE+1]]:{{.*}} write of 4 bytes {{.*}} [cucheck-out-of-bounds]
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.b32 [%0], 1; }"
               :
               : "l"(Data + 4), "r"(Extra));
}
SCENARIO(Assembly) {
  Buffer<int> Data(4);
  Data.set(3, 6);
  assembly<<<1, 1>>>(Data, Extra);
  EXPECT(Data.get() == 6);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

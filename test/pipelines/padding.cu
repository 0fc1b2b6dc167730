// A kernel for tensor cores may multiply the unwritten padding of its tiles. It
// still may not use that as an index, or compute with unwritten global memory.
//
// REQUIRES: clusters
// RUN: %hopper_cucheck --cucheck=init -O2 -Rpass=cucheck %s -o %t.O2 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %hopper_cucheck --cucheck=init -O0 -g %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: %fails %t.O2 Index | %only_these --check-prefix=INDEX
// RUN: %fails %t.O0 Index | %only_these --check-prefix=INDEX
// RUN: %fails %t.O2 Bias | %only_these --check-prefix=BIAS
// RUN: %fails %t.O0 Bias | %only_these --check-prefix=BIAS

#include "Inputs/Ptx.h"

// The product has eight columns, of which the first Columns matter.
__global__ void product(float *Out, const float *Bias, int Columns, bool UsesIndex) {
  __shared__ unsigned Right[8][4];
  __shared__ float Scales[8];
  __shared__ int Places[8];
  int Group = threadIdx.x / 4, Column = threadIdx.x % 4 * 2;
  if (Group < Columns)
    Right[Group][threadIdx.x % 4] = 0x3c003c00;
  if (threadIdx.x < Columns)
    Scales[threadIdx.x] = 2, Places[threadIdx.x] = threadIdx.x;
  __syncthreads();

  float Sums[4] = {};
  // REMARK: :[[@LINE+1]]:{{.*}} unchecked in product: the init check of floating-point arithmetic on shared memory
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4}, {%5}, {%0, %1, %2, %3};" : "+f"(Sums[0]), "+f"(Sums[1]), "+f"(Sums[2]), "+f"(Sums[3]) : "r"(0x3c003c00), "r"(Right[Group][threadIdx.x % 4]));
  float Scaled = Sums[0] * Scales[Column];
  // BIAS: padding.cu:[[@LINE+2]]:{{[0-9]+}}: error: {{.*}}'Bias'{{.*}} [cucheck-uninitialized-read]
  if (Column < Columns)
    Out[8 * Group + Column] = Scaled + Bias[Column];
  // INDEX: padding.cu:[[@LINE+2]]:{{[0-9]+}}: error: {{.*}}'Places'{{.*}} [cucheck-uninitialized-read]
  if (UsesIndex)
    Out[Places[Column] % 8U] = 0;
}

int main(int Argc, char **Argv) {
  char Bug = Argc > 1 ? *Argv[1] : 0;
  float *Out, *Bias, First = 0;
  cudaMalloc(&Out, 64 * sizeof(float));
  cudaMalloc(&Bias, 8 * sizeof(float));
  if (Bug != 'B')
    cudaMemset(Bias, 0, 8 * sizeof(float));
  product<<<1, 32>>>(Out, Bias, 3, Bug == 'I');
  cudaMemcpy(&First, Out, sizeof(First), cudaMemcpyDeviceToHost);
  cudaFree(Out);
  cudaFree(Bias);
  return First != 16;
}

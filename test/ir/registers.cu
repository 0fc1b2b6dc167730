// The kernel itself needs no more registers than it can have needed unchecked.
//
// RUN: %gpu_cucheck -O2 -c %s -o %t.o -Xptxas -v 2>&1 | FileCheck %s --check-prefix=USED
// RUN: %gpu_cucheck -O0 -g -c %s -o %t.o -Xptxas -v 2>&1 | FileCheck %s --check-prefix=USED
// RUN: %gpu_cucheck -O2 -maxrregcount=40 -c %s -o %t.o -Xptxas -v 2>&1 \
// RUN:   | not grep -E 'Used (4[1-9]|[5-9][0-9]|[0-9]{3}) registers'
// RUN: %device_ir -O2 %s | FileCheck %s

#include <cooperative_groups.h>

// CHECK: @syncsGrid({{.*}} #[[#FULL:]]
// CHECK: @polls({{.*}} #[[#POLLS:]]
// CHECK: @probes({{.*}} #[[#BLOCK:]]
// CHECK: @accumulates({{.*}} #[[#HELD:]]
// CHECK-DAG: attributes #[[#FULL]] = {{.*}} "nvvm.maxnreg"="32"
// CHECK-DAG: attributes #[[#POLLS]] = {{.*}} "nvvm.maxnreg"="32" "nvvm.maxntid"="256"
// CHECK-DAG: attributes #[[#BLOCK]] = {{.*}} "nvvm.maxnreg"="64"
// CHECK-DAG: attributes #[[#HELD]] = {{.*}} "nvvm.maxnreg"="88"

// USED: Compiling entry function 'syncsGrid'
// USED-NOT: Compiling
// USED: Used {{(2[0-9]|3[0-2])}} registers
extern "C" __global__ void syncsGrid(int **Rows) {
  Rows[blockIdx.x][threadIdx.x] = 1;
  cooperative_groups::this_grid().sync();
  Rows[0][blockIdx.x] += Rows[threadIdx.x][0];
}

extern "C" __global__ void __launch_bounds__(256) polls(int *Turn, int *Out) {
  while (atomicAdd(Turn, 0) != blockIdx.x) {
  }
  Out[*Turn] = 1;
}

extern "C" __global__ void probes(int *Table, int Key) {
  for (int Slot = Key; atomicCAS(&Table[Slot], 0, Key);)
    Slot = (Slot + 1) % 1021;
}

extern "C" __global__ void accumulates(float *Data, int Rounds) {
  float Sums[80] = {};
#pragma unroll 1
  for (int Round = 0; Round < Rounds; ++Round)
#pragma unroll
    for (int I = 0; I < 80; ++I)
      Sums[I] = Sums[I] * Data[Round] + I;
#pragma unroll
  for (int I = 0; I < 80; ++I)
    Data[I] = Sums[I];
}

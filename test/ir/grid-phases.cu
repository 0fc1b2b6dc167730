// Between two grid syncs, reads of a buffer that nothing writes need no cells.
//
// RUN: %device_ir -O2 --cucheck=race %s > %t.ll
// DEFINE: %{body} = sh -c 'sed -n "/^define.* @$0(/,/^}/p" %t.ll'
// RUN: %{body} apart__cucheck_fast | FileCheck %s --check-prefix=PROVED --implicit-check-not=global_check
// RUN: %{body} maybeApart__cucheck_fast | FileCheck %s --check-prefix=CELLS
// RUN: %{body} inBranches__cucheck_fast | FileCheck %s --check-prefix=CELLS
// PROVED: store i32
// CELLS: global_check

#include <cooperative_groups.h>

__device__ unsigned own() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ void syncGrid() { cooperative_groups::this_grid().sync(); }

extern "C" __global__ void apart(int *Data, int Rounds) {
  for (int Round = 0; Round < Rounds; ++Round) {
    int Next = Data[own() ^ 64];
    syncGrid();
    Data[own()] = Next;
    syncGrid();
  }
}

extern "C" __global__ void maybeApart(int *Data, int Syncs) {
  int Next = Data[own() ^ 64];
  if (Syncs)
    syncGrid();
  Data[own()] = Next;
}

extern "C" __global__ void inBranches(int *Data, int *Out) {
  if (blockIdx.x % 2) {
    syncGrid();
    Data[own()] = 1;
  } else {
    syncGrid();
    Out[own()] = Data[own() ^ 64];
  }
}

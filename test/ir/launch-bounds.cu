// Launch bounds hold as they are written, unless they would keep a kernel from
// being linked with a checked function of another file.
//
// RUN: %gpu_cucheck -O2 -c %s -o %t.o
// RUN: %gpu_cucheck -O0 -g -c %s -o %t.o
// RUN: %gpu_cucheck -O2 -fgpu-rdc %s -o %t
// RUN: %gpu_cucheck -O2 -fgpu-rdc -DLINKAGE=inline %s -o %t
// RUN: %gpu_cucheck -O2 -fgpu-rdc -maxrregcount=48 %s -o %t
// RUN: %device_ir -O0 %s | FileCheck %s --check-prefix=KEPT
// RUN: %device_ir -O2 -fgpu-rdc %s | FileCheck %s --check-prefix=COUNTED
// RUN: %device_ir -O2 -fgpu-rdc -DELSEWHERE %s | FileCheck %s --implicit-check-not=minctasm

// KEPT: "nvvm.maxntid"="1024" "nvvm.minctasm"="2"
// COUNTED: "nvvm.maxnreg"="32" "nvvm.maxntid"="1024"
// CHECK: "nvvm.maxnreg"="64" "nvvm.maxntid"="1024"

#ifndef LINKAGE
#define LINKAGE
#endif

#ifdef ELSEWHERE
__device__ int diagonal(int **Rows, int I);
#else
LINKAGE __device__ __noinline__ int diagonal(int **Rows, int I) { return Rows[I][I]; }
#endif

__global__ void __launch_bounds__(1024, 2) tight(int **Rows, int *Out) {
  Out[threadIdx.x] = diagonal(Rows, *Out);
}

__global__ void tiny(int **Rows) { *Rows[threadIdx.x] = 1; }

int main() {}

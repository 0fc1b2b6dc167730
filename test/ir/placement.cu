// Where the checks go, in a kernel and in its clones.
//
// RUN: %device_ir -O2 -fno-unroll-loops -fverify-intermediate-code %s > %t.ll
// DEFINE: %{body} = sh -c 'sed -n "/^define.* @$0(/,/^}/p" %t.ll'
// RUN: %{body} axpy | FileCheck %s --check-prefix=ENTRY
// RUN: %{body} axpy__cucheck | FileCheck %s --check-prefix=TWIN
// RUN: %{body} axpy__cucheck_fast | FileCheck %s --check-prefix=FAST
// RUN: %{body} row__cucheck_fast | FileCheck %s --check-prefix=LOOP
// RUN: %{body} rounds__cucheck | FileCheck %s --check-prefix=BARRIER
// RUN: %{body} pair__cucheck_fast | FileCheck %s --check-prefix=GATHER
// RUN: %{body} bins__cucheck_fast | FileCheck %s --check-prefix=NARROW
// RUN: %{body} backwards__cucheck | FileCheck %s --check-prefix=COPIED
// RUN: %{body} sparse__cucheck | FileCheck %s --check-prefix=COPIED
// RUN: %{body} until__cucheck | FileCheck %s --check-prefix=COPIED
// RUN: %{body} halves__cucheck_fast | FileCheck %s --check-prefix=COPIED
// RUN: %{body} accumulate__cucheck_fast | FileCheck %s --check-prefix=SUNK
// RUN: %{body} squares__cucheck | FileCheck %s --check-prefix=ONCE
// RUN: %{body} adjacent__cucheck | FileCheck %s --check-prefix=ADJACENT
// RUN: %{body} wrapping__cucheck | FileCheck %s --check-prefix=WRAPPING
//
// RUN: %device_ir -O2 -fno-unroll-loops -fverify-intermediate-code -fplugin-arg-cucheck-plain-checks %s > %t.ll
// RUN: not grep __cucheck_fast %t.ll
// RUN: %{body} axpy__cucheck | FileCheck %s --check-prefix=PLAIN
// RUN: %{body} backwards__cucheck | FileCheck %s --check-prefix=ONCE

// PLAIN-COUNT-3: br i1 {{.*}}, !prof

// The kernel keeps its signature, and finds its bounds in the table.
// ENTRY: define {{.*}} @axpy(ptr {{[^,]*}}, ptr {{[^,]*}}, float {{[^,]*}}, i32 {{[^,]*}})
// ENTRY: load ptr, {{.*}}@__cucheck_state

// The clone is given them, and one test serves all three accesses.
// TWIN: define {{.*}} @axpy__cucheck({{.*}}, i32 %{{[0-9]+}}{{(, i64 %[0-9]+){6}\)}}
// TWIN-NOT: @__cucheck_state
// TWIN: br i1 {{.*}}, !prof
// TWIN: load float
// TWIN-NOT: br
// TWIN: call {{.*}} @llvm.fma.f32
// TWIN-NEXT: store float

// The only branches that are added tell the host of a write of the last byte.
// FAST: define {{.*}} @axpy__cucheck_fast(
// FAST: br i1
// FAST-NOT: br i1
// FAST: store float
// FAST: br i1
// FAST-NOT: br i1
// FAST: br i1
// FAST-NOT: br i1
// FAST: store i8 1,
// FAST-NOT: br i1
extern "C" __global__ void axpy(float *Y, const float *X, float A, int N) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Y[I] += A * X[I];
}

// The only branch in the loop's copy is its own.
// LOOP: br i1 {{.*}}, !prof
// LOOP: phi float
// LOOP-NOT: br
// LOOP: fadd
// LOOP-NOT: br
// LOOP: br i1 {{.*}}, !llvm.loop
// LOOP: call void @__cucheck_stop
extern "C" __global__ void row(float *Out, const float *In, const int *Ends) {
  float Sum = 0;
  for (int I = Ends[0]; I < Ends[1]; ++I)
    Sum += In[I];
  *Out = Sum;
}

// All threads must meet at the same barrier, so this loop is not copied.
// BARRIER: define
// BARRIER-COUNT-1: call void @llvm.nvvm.barrier
// BARRIER-NOT: call void @llvm.nvvm.barrier
extern "C" __global__ void rounds(float *Data, int N) {
  for (int I = 0; I < N; ++I) {
    Data[I] += 1;
    __syncthreads();
  }
}

// Both indices are loaded before the one test of what they point at.
// GATHER: load i32
// GATHER-NOT: br
// GATHER: load i32
// GATHER: br i1
// GATHER: load float
// GATHER-NOT: br
// GATHER: load float
extern "C" __global__ void pair(float *Out, const float *In, const int *Index) {
  *Out = In[Index[0]] + In[Index[1]];
}

// NARROW: icmp ule i32 %{{[0-9]+}}, 99
extern "C" __global__ void bins(const int *Keys) {
  __shared__ int Bins[100];
  atomicAdd(&Bins[Keys[threadIdx.x]], 1);
}

// One test covers a loop that counts down, guards its access or leaves early.
// COPIED-COUNT-2: fadd
extern "C" __global__ void backwards(float *Out, const float *In, int N) {
  float Sum = 0;
  for (int I = N; I >= 0; I -= 2)
    Sum += In[I];
  *Out = Sum;
}
extern "C" __global__ void sparse(float *Out, const float *In, int N, int Mask) {
  float Sum = 0;
  for (int I = 0; I < N; ++I)
    if (I & Mask)
      Sum += In[I];
  *Out = Sum;
}
extern "C" __global__ void until(float *Out, const float *In, int N) {
  float Sum = 0;
  for (int I = 0; I < N && Sum < 100; ++I)
    Sum += In[I];
  *Out = Sum;
}

extern "C" __global__ void halves(float *Out, const short *In, const int *Ends) {
  float Sum = 0;
  for (int I = Ends[0], End = Ends[1]; I < End; I += 32) {
    float Wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(Wide) : "h"(In[I]));
    Sum += Wide;
  }
  *Out = Sum;
}

// An argument cannot point to the shared array, so the sum is stored just once.
// SUNK: fadd
// SUNK-NOT: store
// SUNK: br i1 {{.*}}, !llvm.loop
extern "C" __global__ void accumulate(float *Out) {
  __shared__ float Terms[100];
  Terms[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int I = 0; I < 100; ++I)
    *Out += Terms[I];
}

// The ends of this loop say nothing about what lies between them.
// ONCE: fadd
// ONCE-NOT: fadd
extern "C" __global__ void squares(float *Out, const float *In, int N) {
  float Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum += In[I * (N - I)];
  *Out = Sum;
}

// Neighbours are tested as one range of 8 bytes.
// ADJACENT: @llvm.usub.sat.i64(i64 %{{[0-9]+}}, i64 7)
extern "C" __global__ void adjacent(float *Data, int I) { Data[I] = Data[I + 1]; }

// These may be 16 GB apart.
// WRAPPING-NOT: i64 7)
// WRAPPING-COUNT-2: @llvm.usub.sat.i64(i64 %{{[0-9]+}}, i64 3)
// WRAPPING-NOT: i64 7)
extern "C" __global__ void wrapping(float *Data, unsigned I) { Data[I] = Data[I + 1]; }

// A local that is looked up by its address is listed in a frame.
extern "C" __global__ void listed(int *volatile *Slot) {
  int Own = 0;
  *Slot = &Own;
  **Slot = 1;
}

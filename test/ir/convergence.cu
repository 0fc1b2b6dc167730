// Lanes meet again after a check, but only in code that counts on it.
//
// RUN: %device_ir -O2 -fverify-intermediate-code %s | FileCheck %s

// CHECK-LABEL: define {{.*}} @asks(
// CHECK: [[READ:%[0-9]+]] = call i32 @llvm.nvvm.activemask()
// CHECK: [[LANES:%[0-9]+]] = or i32 [[READ]],
// CHECK: call void @llvm.nvvm.bar.warp.sync(i32 [[LANES]])
// CHECK: {{^}}}
extern "C" __global__ void asks(unsigned *Data) { Data[threadIdx.x] = __activemask(); }

// CHECK-LABEL: define {{.*}} @inStep(
// CHECK: call void @llvm.nvvm.bar.warp.sync(
// CHECK: {{^}}}
extern "C" __global__ void inStep(int *Data) {
  __shared__ volatile int Row[64];
  Row[threadIdx.x % 32] = Data[threadIdx.x];
  Data[0] = Row[1];
}

// The lanes make the exchange together, and not in a copy for the slow path.
// CHECK-LABEL: define {{.*}} @exchanges(
// CHECK: call void @llvm.nvvm.bar.warp.sync(
// CHECK-NOT: br
// CHECK: store i32 {{.*}} !cucheck.safe
// CHECK-NOT: store i32 {{.*}} !cucheck.safe
// CHECK: {{^}}}
extern "C" __global__ void exchanges(int *__restrict__ Out, const int *__restrict__ In) {
  __shared__ int Row[32];
  Row[threadIdx.x % 32] = In[threadIdx.x];
  Out[threadIdx.x] = Row[31 - threadIdx.x % 32];
}

// So they do an atomic update, and the read of its result.
// CHECK-LABEL: define {{.*}} @counts(
// CHECK: atomicrmw add
// CHECK-NOT: atomicrmw add
// CHECK: {{^}}}
extern "C" __global__ void counts(int *Out, const int *In) {
  __shared__ int Bins[32];
  atomicAdd(&Bins[In[threadIdx.x] & 31], 1);
  Out[threadIdx.x] = static_cast<volatile int *>(Bins)[threadIdx.x % 32];
}

// Reads of shared memory may share a test, since their order does not matter.
// CHECK-LABEL: define {{.*}} @gathers(
// CHECK: load float, {{.*}}
// CHECK-NOT: br
// CHECK: load float, {{.*}}
// CHECK: {{^}}}
extern "C" __global__ void gathers(int I, int J) {
  __shared__ float Row[64];
  Row[threadIdx.x % 32] = 1;
  Row[threadIdx.x % 32 + 32] = Row[I] + Row[J];
}

// A correct program never fails the test of a variable.
// CHECK-LABEL: define {{.*}} @staysInside(
// CHECK-NOT: warp.sync
// CHECK: {{^}}}
extern "C" __global__ void staysInside(int I) {
  __shared__ volatile int Row[64];
  Row[I] = Row[threadIdx.x];
}

// A lane whose wait is over must not wait for the others, which may need it.
// CHECK-LABEL: define {{.*}} @waits(
// CHECK: call {{.*}} @llvm.nvvm.activemask()
// CHECK-NOT: warp.sync
// CHECK: {{^}}}
extern "C" __global__ void waits(int Which) {
  __shared__ long Even[16], Odd[16];
  unsigned Gate = __cvta_generic_to_shared((Which % 2 ? Odd : Even) + Which / 2);
  asm volatile("{ .reg .pred p; Again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra Again; }" ::"r"(Gate),
               "r"(__activemask() & 1)
               : "memory");
}

// No sync, and nothing volatile, for which the assembler would let the lanes part.
// CHECK-LABEL: define {{.*}} @indifferent(
// CHECK-NOT: {{activemask|warp\.sync|load volatile}}
// CHECK: {{^}}}
extern "C" __global__ void indifferent(int *Data) { Data[threadIdx.x] = 1; }

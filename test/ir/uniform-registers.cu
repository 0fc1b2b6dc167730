// What ptxas would wrongly keep once for a split warp, each lane has for itself.
//
// RUN: %device_ir -O2 -fverify-intermediate-code --cucheck=init %s | FileCheck %s

// The mask with which lanes meet again after a check, and the program's own.
// CHECK-LABEL: define {{.*}} @masks(
// CHECK: [[GIVEN:%[0-9]+]] = {{.*}} asm sideeffect "activemask.b32
// CHECK-NEXT: [[LANE:%[0-9]+]] = call {{.*}} @llvm.nvvm.read.ptx.sreg.lanemask.eq()
// CHECK-NEXT: [[PROGRAM:%[0-9]+]] = or i32 [[GIVEN]], [[LANE]]
// CHECK: [[READ:%[0-9]+]] = call i32 @llvm.nvvm.activemask()
// CHECK-NEXT: [[LANE:%[0-9]+]] = call {{.*}} @llvm.nvvm.read.ptx.sreg.lanemask.eq()
// CHECK-NEXT: [[CHECKED:%[0-9]+]] = or i32 [[READ]], [[LANE]]
// CHECK-DAG: call void @llvm.nvvm.bar.warp.sync(i32 [[CHECKED]])
// CHECK-DAG: call void @llvm.nvvm.bar.warp.sync(i32 [[PROGRAM]])
extern "C" __global__ void masks(int *Out) {
  unsigned Lanes;
  asm volatile("activemask.b32 %0;" : "=r"(Lanes));
  Out[threadIdx.x] = 1;
  __syncwarp(Lanes);
}

// The generic form of a shared address.
// CHECK-LABEL: define {{.*}} @branches__cucheck_fast(
// CHECK: [[BELOW:%[0-9]+]] = call {{.*}} @llvm.nvvm.read.ptx.sreg.lanemask.lt()
// CHECK-NEXT: [[ZERO:%[0-9]+]] = lshr i32 [[BELOW]], 31
// CHECK-NEXT: getelementptr i8, ptr addrspace(3) @{{.*}}, i32 [[ZERO]]
// CHECK-NOT: call {{.*}}addrspacecast (ptr addrspace(3)
extern "C" __global__ void branches(int *Out, const int *Keys) {
  __shared__ int Table[32];
  if (Keys[threadIdx.x])
    Table[Keys[threadIdx.x]] = Table[0];
  __syncthreads();
  Out[threadIdx.x] = Table[threadIdx.x];
}

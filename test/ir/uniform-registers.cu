// ptxas may overwrite a uniform register that other lanes still need, when it
// makes a uniform shared address generic. So each lane converts its own.
//
// RUN: %device_ir -O2 -fverify-intermediate-code --cucheck=init %s | FileCheck %s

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

// A warp asks whether its lanes are at one barrier only if they can diverge.
//
// RUN: %device_ir --cucheck=race -O2 %s | FileCheck %s

// CHECK-LABEL: define {{.*}} @uniform(
// CHECK-NOT: @llvm.nvvm.match.all
// CHECK: call {{.*}} @llvm.nvvm.barrier.cta.sync.aligned.all
extern "C" __global__ void uniform(int *Out, int Rounds) {
  for (int I = threadIdx.x; I < Rounds; I += blockDim.x)
    Out[I] = 0;
  for (int I = blockIdx.x; I < Rounds; ++I) {
    if (threadIdx.x < I)
      ++Out[threadIdx.x];
    __syncthreads();
  }
}

// Both counts are constants, but which one a thread has depends on the thread.
// CHECK-LABEL: define {{.*}} @chosen(
// CHECK: @llvm.nvvm.match.all
// CHECK: call {{.*}} @llvm.nvvm.barrier.cta.sync.aligned.all
// CHECK: {{^}}}
extern "C" __global__ void chosen(int *Out) {
  int Rounds = 2;
  if (threadIdx.x == 5)
    Rounds = 3;
  for (int I = 0; I < Rounds; ++I) {
    ++Out[threadIdx.x];
    __syncthreads();
  }
}

// The real libraries compute what they compute unchecked, and answer the runtime's questions.
//
// REQUIRES: gpu, libraries
// RUN: %gpu_cucheck --cucheck=all -O2 %s %headers %real_libraries -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %only_these

#include "Inputs/Libraries.h"

__global__ void fill(float *Out, float Value) { Out[threadIdx.x] = Value; }

SCENARIO(productInItsStream) {
  Device<float> In(64), Out(64);
  Stream Worker(cudaStreamNonBlocking);
  Blas H(Extra ? nullptr : Worker.Handle);
  fill<<<1, 64, 0, Worker>>>(In, 2);
  cublasSgemm(H, AsIs, AsIs, 8, 8, 8, &One, In, 8, In, 8, &Zero, Out, 8);
  // CHECK: hardware.cu:[[@LINE-1]]:3: error: cublasSgemm reads {{.*}} [cucheck-async-race]
  cudaDeviceSynchronize();
  EXPECT(Out.get(63) == 32);
}

SCENARIO(unwrittenAccumulator) {
  Device<float> In(64);
  Blas H;
  float *Out, Sum = 0;
  cudaMalloc(&Out, 64 * sizeof(float));
  fill<<<1, 64>>>(In, 1);
  cublasSgemm(H, AsIs, AsIs, 8, 8, 8, &One, In, 8, In, 8, Extra ? &One : &Zero, Out, 8);
  // CHECK: hardware.cu:[[@LINE-1]]:3: error: cublasSgemm computes with elements of 'Out' {{.*}} [cucheck-uninitialized-read]
  cublasSasum(H, 64, Out, 1, &Sum);
  EXPECT(Sum == 512);
  cudaFree(Out);
}

SCENARIO(batchOfPointers) {
  Device<float> In(16), Out(32 - Extra);
  Device<float *> Ins(2), Outs(2);
  Blas H;
  fill<<<1, 16>>>(In, 1);
  Ins.set(0, In), Ins.set(1, In), Outs.set(0, Out), Outs.set(1, Out + 16);
  cublasSgemmBatched(H, AsIs, AsIs, 4, 4, 4, &One, Ins, 4, Ins, 4, &Zero, Outs, 4, 2);
  // CHECK: hardware.cu:[[@LINE-1]]:3: error: cublasSgemmBatched writes 4 bytes past {{.*}} [cucheck-library-out-of-bounds]
  EXPECT(Out.get(31) == 4);
}

SCENARIO(transformInPlace) {
  Device<float> Signal(Extra ? 64 : 66);
  cufftHandle Plan;
  cufftPlan1d(&Plan, 64, CUFFT_R2C, 1);
  fill<<<1, 64>>>(Signal, 1);
  cufftExecR2C(Plan, Signal, reinterpret_cast<cufftComplex *>(Signal.Data));
  // CHECK: hardware.cu:[[@LINE-1]]:3: error: cufftExecR2C writes 8 bytes past {{.*}} [cucheck-library-out-of-bounds]
  EXPECT(Signal.get(0) == 64);
  cufftDestroy(Plan);
}

SCENARIO(oneRank) {
  Device<float> In(64), Out(64 - Extra);
  Stream Network;
  ncclComm_t Rank;
  ncclCommInitAll(&Rank, 1, nullptr);
  fill<<<1, 64, 0, Network>>>(In, 3);
  ncclGroupStart();
  ncclAllGather(In, Out, 64, ncclFloat, Rank, Network);
  // CHECK: hardware.cu:[[@LINE-1]]:3: error: ncclAllGather writes 4 bytes past {{.*}} [cucheck-library-out-of-bounds]
  ncclGroupEnd();
  cudaStreamSynchronize(Network);
  EXPECT(Out.get(63) == 3);
  ncclCommDestroy(Rank);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// Bytes that are written through one __restrict__ parameter and accessed through another.
//
// RUN: %cucheck --cucheck=undefined -std=c++17 -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: python3 %S/Inputs/each_bug.py %s %t.O2
//
// Pointers that are known to be apart leave nothing behind.
// RUN: %device_ir --cucheck=undefined -O2 -DAPART %s | not grep __cucheck_restrict

#include "../Inputs/Scenarios.h"

static __device__ void scale(const float *__restrict__ In,
                             float *__restrict__ Out, int Count) {
  for (int I = 0; I < Count; ++I)
    Out[I] = 2 * In[I];
}

__global__ void apart(float *Out) {
  __shared__ float Tile[4];
  float Own[4] = {1, 2, 3, 4};
  scale(Own, Tile, 4);
  scale(Tile, Out, 4);
}

#ifndef APART
// Kernel: restrict-alias: to bytes that were read through another
__global__ void reverse(const int *__restrict__ In, int *__restrict__ Out) {
  int Value = In[threadIdx.x];
  __syncthreads();
  Out[blockDim.x - 1 - threadIdx.x] = Value + 1;
}
SCENARIO(Kernel) {
  Buffer<int> Both(128);
  reverse<<<1, 64>>>(Both, Both + 64 - Extra);
  // What one launch wrote, the next may read through the other parameter.
  reverse<<<1, 64>>>(Both + 64, Both);
  EXPECT(Both.get(0) == 2);
}

// Interleaved: restrict-alias: the other write is here
__global__ void interleave(char *__restrict__ Even, char *__restrict__ Odd) {
  Even[2 * threadIdx.x] = 1;
  Odd[2 * threadIdx.x] = 2;
}
SCENARIO(Interleaved) {
  Buffer<char> Text(64);
  interleave<<<1, 32>>>(Text, Text + 1 - Extra);
  EXPECT(Text.get(3) == 2);
}

__global__ void addTwice(const int *__restrict__ A, const int *__restrict__ B,
                         int *__restrict__ Sum) {
  Sum[threadIdx.x] = A[threadIdx.x] + B[threadIdx.x] + 1;
}
// OnlyRead: restrict-alias: were read through another
SCENARIO(OnlyRead) {
  Buffer<int> Both(64);
  addTwice<<<1, 32>>>(Both, Both, Both + 32 * !Extra);
  EXPECT(Both.get(32) == 1);
}

// PingPong: restrict-alias: in 'scale', called from here
__global__ void pingPong(float *Rows, int Overlap) {
  float *Own = Rows + 8 * threadIdx.x;
  Own[0] = 1;
  for (int Round = 0; Round < 2; ++Round) {
    scale(Own, Own + 4 - Overlap, 4);
    scale(Own + 4, Own, 4);
  }
}
SCENARIO(PingPong) {
  Buffer<float> Rows(8 * 32);
  pingPong<<<1, 32>>>(Rows, Extra);
  EXPECT(Rows.get(8) == 16);
}

// Local: restrict-alias: restrict-alias.cu
__global__ void onStack(float *Out, int To) {
  float Own[8] = {1, 2, 3, 4};
  scale(Own, Own + To, 4);
  *Out = Own[7];
}
SCENARIO(Local) {
  Buffer<float> Out(4);
  apart<<<1, 1>>>(Out);
  onStack<<<1, 1>>>(Out, Extra ? 2 : 4);
  EXPECT(Out.get() == 8);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }
#endif

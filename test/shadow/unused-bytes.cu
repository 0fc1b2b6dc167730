// Bytes that are loaded and never used do not race.
//
// RUN: %cucheck --cucheck=all -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=race -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %go_on %fails %t.O2 bugs | %one_per_race | %only_these
// RUN: %silent %t.O0
// RUN: %go_on %fails %t.O0 bugs | %one_per_race | %only_these

#include "../async/Inputs/Async.h"

// In each kernel, thread 32 writes a member of a struct that thread 0 copies.
// Both are on one line, since a race may be reported at either.
#define BESIDE(Write, Read) \
  __syncthreads();          \
  if (threadIdx.x == 32)    \
    Write;                  \
  if (threadIdx.x == 0)     \
  Read

template <bool UsesAll>
__global__ void copied(float *Out) {
  __shared__ float4 Body;
  float4 Own{};
  Body = {1, 2, 3, 4};
  BESIDE(Body.y = 0, Own = Body);
  // CHECK-LABEL: scenario Copied
  // CHECK: :[[@LINE-2]]:{{.*}} 'Body' races with {{.*}} [cucheck-shared-race]
  Out[threadIdx.x] = Own.x + Own.z + Own.w + (UsesAll ? Own.y : 0);
}
SCENARIO(Copied) {
  Buffer<float> Out(64);
  (Extra ? copied<true> : copied<false>)<<<1, 64>>>(Out);
  EXPECT(Out.get() == 8);
}

__noinline__ __device__ float first(float4 V) { return V.x; }
__noinline__ __device__ float last(const float4 &V) { return V.w; }
template <bool UsesAll>
__global__ void passed(float *Out) {
  __shared__ float4 Body;
  float4 Own{};
  Body = {1, 2, 3, 4};
  BESIDE(Body.w = 0, Own = Body);
  // CHECK-LABEL: scenario Passed
  // CHECK: :[[@LINE-2]]:{{.*}} 'Body' races with {{.*}} [cucheck-shared-race]
  if constexpr (UsesAll)
    Out[threadIdx.x] = last(Own);
  else
    Out[threadIdx.x] = first(Own);
}
SCENARIO(Passed) {
  Buffer<float> Out(64);
  (Extra ? passed<true> : passed<false>)<<<1, 64>>>(Out);
  EXPECT(Out.get() == 1);
}

template <bool UsesAll>
__global__ void inArray(float *Out, int Index) {
  __shared__ uchar4 Pixel;
  uchar4 Own[4] = {};
  Pixel = {1, 2, 3, 4};
  BESIDE(Pixel.w = 0, Own[Index] = Pixel);
  // CHECK-LABEL: scenario InArray
  // CHECK: :[[@LINE-2]]:{{.*}} 'Pixel' races with {{.*}} [cucheck-shared-race]
  Out[threadIdx.x] = UsesAll ? Own[Index].w : Own[Index].z;
}
SCENARIO(InArray) {
  Buffer<float> Out(64);
  (Extra ? inArray<true> : inArray<false>)<<<1, 64>>>(Out, 2);
  EXPECT(Out.get() == 3);
}

template <bool UsesAll>
__global__ void replaced(float4 *Out) {
  __shared__ float4 Body;
  float4 Own;
  Body = {1, 2, 3, 4};
  BESIDE(Body.w = 0, {
    Own = Body;
    if constexpr (!UsesAll)
      Own.w = 9;
    *Out = Own;
  });
  // CHECK-LABEL: scenario Replaced
  // CHECK: 'Body' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(Replaced) {
  Buffer<float4> Out(1);
  (Extra ? replaced<true> : replaced<false>)<<<1, 64>>>(Out);
  EXPECT(Out.get().w == 9);
}

// All threads load the value, and only some go on to use it.
__global__ void guarded(float *Out, int Users) {
  __shared__ float Values[2];
  Values[threadIdx.x / 32] = 1;
  __syncthreads();
  float Own = (threadIdx.x == 63 ? Values[1] = 2 : 0, Values[threadIdx.x / 32]);
  // CHECK-LABEL: scenario Guarded
  // CHECK: :[[@LINE-2]]:{{.*}} 'Values' races with {{.*}} [cucheck-shared-race]
  if (threadIdx.x < Users)
    Out[threadIdx.x] = Own;
}
SCENARIO(Guarded) {
  Buffer<float> Out(64);
  guarded<<<1, 64>>>(Out, 32 + Extra);
  EXPECT(Out.get() == 1);
}

__global__ void setMasses(float4 *Bodies) { Bodies[threadIdx.x].w = 1; }
template <bool UsesAll>
__global__ void measure(const float4 *Bodies, float *Out) {
  float4 Own = Bodies[threadIdx.x];
  // CHECK-LABEL: scenario Streams
  // CHECK: :[[@LINE-2]]:{{.*}} while kernel 'setMasses' {{.*}} [cucheck-async-race]
  Out[threadIdx.x] = Own.x + Own.y + Own.z + (UsesAll ? Own.w : 0);
}
SCENARIO(Streams) {
  Device<float4> Bodies(32);
  Device<float> Out(32);
  Stream One, Other;
  setMasses<<<1, 32, 0, One>>>(Bodies);
  (Extra ? measure<true> : measure<false>)<<<1, 32, 0, Other>>>(Bodies, Out);
  cudaDeviceSynchronize();
}

template <bool UsesAll>
static void measureOnHost(const float4 *Bodies) {
  float4 Own = Bodies[3];
  // CHECK-LABEL: scenario Host
  // CHECK: :[[@LINE-2]]:{{.*}} while kernel 'setMasses' {{.*}} [cucheck-async-race]
  Sink = Own.x + Own.z + (UsesAll ? Own.w : 0);
}
SCENARIO(Host) {
  Pinned<float4> Bodies(32);
  setMasses<<<1, 32>>>(Bodies);
  (Extra ? measureOnHost<true> : measureOnHost<false>)(Bodies);
  cudaDeviceSynchronize();
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

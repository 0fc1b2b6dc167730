// nvcc's built-in functions compute what they do there, and their accesses are checked.
// REQUIRES: hopper || no-gpu
// RUN: %driver -arch=sm_90 -O2 -c %s -o %t.o
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails env CUCHECK_OPTIONS=halt_on_error=0 %t bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %cucheck -O0 --cucheck=all %s -o %t.all
// RUN: %silent %t.all

#include "../Inputs/Scenarios.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define RELAXED __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE

__global__ void update(long *Out, float *Real, int Last) {
  long Lane = threadIdx.x;
  __nv_atomic_add(&Out[0], Lane, RELAXED);
  __nv_atomic_fetch_sub(&Out[1], 2, __NV_ATOMIC_SEQ_CST);
  __nv_atomic_min(&Out[2], -Lane, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_max((unsigned long *)&Out[3], Lane - 1, RELAXED);
  __nv_atomic_or(&Out[4], 1L << Lane, RELAXED);
  __nv_atomic_xor(&Out[Last], 1, RELAXED);
  // CHECK: :[[@LINE-1]]:{{.*}} 8 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  __nv_atomic_sub(Real, 0.5, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_CLUSTER);
}
SCENARIO(Updates) {
  Buffer<long> Out(6);
  Buffer<float> Real(1);
  update<<<1, 5>>>(Out, Real, 5 + Extra);
  EXPECT(Out.get(0) == 10 && Out.get(1) == -10 && Out.get(2) == -4 && Out.get(3) == -1);
  EXPECT(Out.get(4) == 31 && Out.get(5) == 1 && Real.get() == -2.5);
}

__global__ void handOver(char *Flags, int *Out, int Last) {
  __shared__ int Message, Ready;
  if (threadIdx.x == 0)
    Ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    Message = 7;
    __nv_atomic_store_n(&Ready, 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_BLOCK);
  } else if (threadIdx.x == 0) {
    while (!__nv_atomic_load_n(&Ready, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_BLOCK)) {
    }
    __nv_atomic_thread_fence(__NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_BLOCK);
    *Out = Message + __nv_atomic_load_n(&Flags[Last], RELAXED);
    // CHECK: :[[@LINE-1]]:{{.*}} read of 1 byte just past the end of 'Flags' [cucheck-out-of-bounds]
  }
}
SCENARIO(Messages) {
  Buffer<char> Flags(3);
  Buffer<int> Out(1);
  Flags.set(2, -2);
  handOver<<<1, 64>>>(Flags, Out, 2 + Extra);
  EXPECT(Out.get() == 5);
}

struct alignas(16) Wide {
  long Count, Twice;
};
__global__ void swapWide(Wide *Out, int Last) {
#if __CUDA_ARCH__ >= 900 || defined(CUCHECK_CPU_DEVICE)
  Wide Seen, Next;
  __nv_atomic_load(Out, &Seen, RELAXED);
  do
    Next = {Seen.Count + 1, Seen.Twice + 2};
  while (!__nv_atomic_compare_exchange(Out, &Seen, &Next, true, __NV_ATOMIC_RELAXED, RELAXED));
  if (atomicCAS(&Out[1], Wide{0, 0}, Wide{3, 4}).Twice == 0)
    atomicExch(&Out[Last], Wide{5, 6});
  // CHECK: :[[@LINE-1]]:{{.*}} 16 bytes just past the end of 'Out' [cucheck-out-of-bounds]
#endif
}
SCENARIO(SixteenBytes) {
  Buffer<Wide> Out(3);
  swapWide<<<4, 32>>>(Out, 2 + Extra);
  EXPECT(Out.get(0).Twice == 256 && Out.get(1).Count == 3 && Out.get(2).Twice == 6);
}

__global__ void hints(float4 *Vectors, signed char *Bytes, const float *Unset, float *Moved, int Last) {
  __stcs(&Vectors[1], __ldca(&Vectors[0]));
  __stcg(&Bytes[1], __ldlu(&Bytes[0]) / 2);
  __stwb(&Bytes[Last], __ldcs(&Bytes[0]));
  // CHECK: :[[@LINE-1]]:{{.*}} write of 1 byte just past the end of 'Bytes' [cucheck-out-of-bounds]
  __stcs(Moved, __ldcs(Unset));
}
SCENARIO(CacheHints) {
  Buffer<float4> Vectors(2);
  Buffer<signed char> Bytes(3);
  float *Unset;
  cudaMalloc(&Unset, 2 * sizeof(float));
  Vectors.set(0, {1, 2, 3, 4});
  Bytes.set(0, -8);
  hints<<<1, 1>>>(Vectors, Bytes, Unset, Unset + 1, 2 + Extra);
  EXPECT(Vectors.get(1).w == 4 && Bytes.get(1) == -4 && Bytes.get(2) == -8);
  cudaFree(Unset);
}

__global__ void allocate(size_t *Out, int Last) {
  char *Small = (char *)__nv_aligned_device_malloc(5, 8);
  void *Large = __nv_aligned_device_malloc(5, 256);
  Small[Last] = 1;
  // CHECK: :[[@LINE-1]]:{{.*}} write of 1 byte just past the end {{.*}} [cucheck-out-of-bounds]
  *Out = (size_t)Large;
  free(Large);
  free(Small);
}
SCENARIO(AlignedBlocks) {
  Buffer<size_t> Address(1);
  allocate<<<1, 1>>>(Address, 4 + Extra);
  EXPECT(Address.get() && Address.get() % 256 == 0);
}

__global__ void others(int *Out) {
  half2 Pair = __floats2half2_rn(1, 2);
  __nv_bfloat162 Brain;
  Pair = {};
  Brain = {3, 4};
  Out[0] = __high2float(Pair) + __high2float(Brain);
  Out[1] = __nv_bswap32(Out[0]);
  Out[2] = __reduce_add_sync(1, -Out[0]) < 0;
  Out[3] = __ffma2_rn({1, 2}, {3, 4}, {5, 6}).y;
  Out[4] = __viaddmin_s16x2_relu(0x7fff0003, 0x00010004, 0x00050009 + Out[4]);
  Out[5] = __vimax3_u16x2(0x8000ffff, 0x70000001, Out[5]);
}
SCENARIO(Others) {
  Buffer<int> Out(6);
  others<<<1, 1>>>(Out);
  EXPECT(Out.get(0) == 4 && Out.get(1) == 4 << 24 && __nv_bswap16(1) == 256);
  EXPECT(Out.get(2) == 1 && Out.get(3) == 14);
  EXPECT(Out.get(4) == 7 && __viaddmin_s16x2_relu(0x7fff0003, 0x00010004, 0x00050009) == 7);
  EXPECT(Out.get(5) == (int)__vimax3_u16x2(0x8000ffff, 0x70000001, 0));
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

// Races in shared memory and divergent barriers are found whatever the timing.
//
// RUN: %cucheck --cucheck=race -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %go_on %fails %t.O2 bugs | %one_per_race | %only_these
// RUN: %silent %t.O0
// RUN: %go_on %fails %t.O0 bugs | %one_per_race | %only_these

#include "../Inputs/Scenarios.h"

#include <cooperative_groups.h>
#include <cuda/atomic>
namespace cg = cooperative_groups;

__global__ void handOver(int *Out, bool Waits) {
  __shared__ int Tile[8];
  if (!threadIdx.x)
    Tile[5] = 0;
  __syncthreads();
  // CHECK-LABEL: scenario BothSides
  // CHECK: {{(write of element 5 of 'Tile' races with a read by thread \(3,4,0\)|read of element 5 of 'Tile' races with a write by thread \(1,0,0\))}} [cucheck-shared-race]
  // CHECK: note: the {{(read by thread \(3,4,0\)|write by thread \(1,0,0\))}} is here
  // CHECK: note: 'Tile' declared here
  if (threadIdx.x == 1 && threadIdx.y == 0)
    Tile[5] = 7;
  if (Waits)
    __syncthreads();
  if (threadIdx.x == 3 && threadIdx.y == 4)
    *Out = Tile[5];
}
SCENARIO(BothSides) {
  Buffer<int> Out(1);
  handOver<<<1, dim3(16, 8)>>>(Out, !Extra);
  EXPECT(Out.get() == 7);
}

// The optimiser would forward the store to the load, and then drop it.
template <bool Shares>
__global__ void scratch(int *Out) {
  __shared__ int Slots[64];
  int &Own = Slots[Shares ? 0 : threadIdx.x];
  Own = threadIdx.x;
  // CHECK-LABEL: scenario Optimised
  // CHECK: :[[@LINE-2]]:{{.*}} write of element 0 of 'Slots' races with a write {{.*}} [cucheck-shared-race]
  Out[threadIdx.x] = Own;
}
SCENARIO(Optimised) {
  Buffer<int> Out(64);
  (Extra ? scratch<true> : scratch<false>)<<<1, 64>>>(Out);
  EXPECT(Out.get(9) == 9);
}

// Only the last block has the race, and the writer is among the readers.
__global__ void lastBlock(int *Out, bool Waits) {
  __shared__ int Value;
  if (!threadIdx.x)
    Value = 1;
  __syncthreads();
  int Seen = Value;
  if (Waits || blockIdx.x + 1 < gridDim.x)
    __syncthreads();
  if (!threadIdx.x)
    Value = Seen + 1;
  // CHECK-LABEL: scenario LastBlock
  // CHECK: of 'Value' races with {{.*}} [cucheck-shared-race]
  // CHECK: block (4999,0,0)
  atomicMax(Out + blockIdx.x, Seen);
}
SCENARIO(LastBlock) {
  Buffer<int> Out(5000);
  lastBlock<<<5000, 33>>>(Out, !Extra);
}

__global__ void inWarp(int *Out, bool Waits) {
  __shared__ volatile int Sums[64];
  Sums[threadIdx.x] = Sums[32 + threadIdx.x] = 1;
  __syncwarp();
  for (int Step = 16; Step; Step /= 2) {
    int Other = Sums[threadIdx.x + Step];
    if (Waits)
      __syncwarp();
    Sums[threadIdx.x] += Other;
    __syncwarp();
  }
  // CHECK-LABEL: scenario Warp
  // CHECK: of 'Sums' races with {{.*}} [cucheck-shared-race]
  // CHECK: hint: {{.*}}__syncwarp()
  Out[threadIdx.x] = Sums[0];
}
SCENARIO(Warp) {
  Buffer<int> Out(32);
  inWarp<<<1, 32>>>(Out, !Extra);
  EXPECT(Out.get() == 32);
}

__global__ void inTiles(int *Out, int Distance) {
  __shared__ int Values[64];
  auto Tile = cg::tiled_partition<8>(cg::this_thread_block());
  for (int Round = 0; Round < 20; ++Round) {
    Values[threadIdx.x] = Round;
    Tile.sync();
    Out[threadIdx.x] = Values[threadIdx.x ^ Distance];
    Tile.sync();
  }
  // CHECK-LABEL: scenario Tiles
  // CHECK: of 'Values' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(Tiles) {
  Buffer<int> Out(64);
  inTiles<<<1, 64>>>(Out, Extra ? 8 : 4);
  EXPECT(Out.get(63) == 19);
}

__global__ void inBytes(int *Out, int Distance) {
  __shared__ char Letters[66];
  Letters[threadIdx.x] = 'a';
  if (threadIdx.x == 9)
    *Out = Letters[9 + Distance];
  // CHECK-LABEL: scenario Bytes
  // CHECK: of element 10 of 'Letters' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(Bytes) {
  Buffer<int> Out(1);
  inBytes<<<1, 64>>>(Out, Extra);
  EXPECT(Out.get() == 'a');
}

__global__ void tickets(int *Out, bool Waits) {
  __shared__ int Count, Taken[16];
  if (!threadIdx.x)
    Count = 0;
  __syncthreads();
  if (int Own = atomicAdd(&Count, 1); Own < 16)
    Taken[Own] = 1;
  if (Waits)
    __syncthreads();
  if (threadIdx.x == 70)
    *Out = Count;
  // CHECK-LABEL: scenario Atomics
  // CHECK: {{(read of 'Count' races with an atomic update|atomic update of 'Count' races with a read)}} {{.*}} [cucheck-shared-race]
}
SCENARIO(Atomics) {
  Buffer<int> Out(1);
  tickets<<<1, 96>>>(Out, !Extra);
  EXPECT(Out.get() == 96);
}

__noinline__ __device__ int rotate(int *Slots, int Own, int Rounds, bool Waits) {
  Slots[threadIdx.x] = Own;
  __syncthreads();
  int Next = Slots[(threadIdx.x + 32) % blockDim.x];
  if (Waits)
    __syncthreads();
  return Rounds ? rotate(Slots, Next, Rounds - 1, Waits) : Next;
  // CHECK-LABEL: scenario Called
  // CHECK: of 'Dynamic' races with {{.*}} [cucheck-shared-race]
}
__global__ void called(int *Out, bool Waits) {
  extern __shared__ int Dynamic[];
  Out[threadIdx.x] = rotate(Dynamic, threadIdx.x, 1, Waits);
}
SCENARIO(Called) {
  Buffer<int> Out(64);
  called<<<1, 64, 64 * sizeof(int)>>>(Out, !Extra);
  EXPECT(Out.get(7) == 7);
}

// There are more barriers than a clock has ticks.
__global__ void longRun(int *Out, int Rounds, int Skipped) {
  __shared__ int Ring[40];
  for (int Round = 0; Round < Rounds; ++Round) {
    if (Round % 1023 == 0 || Round == Skipped)
      Ring[(threadIdx.x + Round) % 40] = Round;
    if (Round != Skipped)
      __syncthreads();
  }
  Out[threadIdx.x] = Ring[threadIdx.x];
  // CHECK-LABEL: scenario Long
  // CHECK: of 'Ring' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(Long) {
  Buffer<int> Out(40);
  longRun<<<1, 40>>>(Out, 2102, Extra ? 2101 : -1);
  EXPECT(Out.get() == 2046);
}

// The second warp skips the first barrier, and so takes the last for it.
__global__ void skipping(int *Out, unsigned Limit) {
  if (threadIdx.x < Limit)
    __syncthreads();
  Out[threadIdx.x] = 1;
  __syncthreads();
  // CHECK-LABEL: scenario WarpSkips
  // CHECK: waits at this barrier, but thread {{.*}} [cucheck-barrier-divergence]
}
SCENARIO(WarpSkips) {
  Buffer<int> Out(64);
  skipping<<<1, 64>>>(Out, Extra ? 32 : 64);
}

__global__ void branches(int *Out, unsigned Limit) {
  if (threadIdx.x < Limit)
    __syncthreads();
  else
    __syncthreads();
  // CHECK-LABEL: scenario TwoBarriers
  // CHECK: waits at this barrier, but thread {{.*}} waits at another [cucheck-barrier-divergence]
  // CHECK: note: thread {{.*}} waits here
  Out[threadIdx.x] = 1;
}
SCENARIO(TwoBarriers) {
  Buffer<int> Out(64);
  // Whole warps may take different arms.
  branches<<<1, 64>>>(Out, Extra ? 5 : 32);
}

// Each thread's update follows its own write, which must not be forgotten.
__global__ void tally(int *Out, bool Waits) {
  __shared__ int Bins[16];
  if (threadIdx.x < 16)
    Bins[threadIdx.x] = 0;
  if (Waits)
    __syncthreads();
  atomicAdd(&Bins[threadIdx.x % 16], 1);
  // CHECK-LABEL: scenario Cleared
  // CHECK: error: {{.*}} of 'Bins' races with {{.*}} [cucheck-shared-race]
  __syncthreads();
  Out[threadIdx.x] = Bins[0];
}
SCENARIO(Cleared) {
  Buffer<int> Out(64);
  tally<<<1, 64>>>(Out, !Extra);
  EXPECT(Out.get() == 4);
}

// The plain read that starts the loop is part of the update, which is no lock.
__device__ void raise(float *Target, float Value) {
  int *Word = reinterpret_cast<int *>(Target), Old = *Word, Assumed;
  do {
    Assumed = Old;
    Old = atomicCAS(Word, Assumed, __float_as_int(fmaxf(Value, __int_as_float(Assumed))));
  } while (Old != Assumed);
}
__global__ void largest(float *Out, bool Waits) {
  __shared__ float Largest;
  if (!threadIdx.x)
    Largest = 0;
  __syncthreads();
  raise(&Largest, threadIdx.x);
  if (Waits)
    __syncthreads();
  Out[threadIdx.x] = Largest;
  // CHECK-LABEL: scenario Swapped
  // CHECK: error: {{.*}} 'Largest' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(Swapped) {
  Buffer<float> Out(64);
  largest<<<1, 64>>>(Out, !Extra);
  EXPECT(Out.get() == 63);
}

__global__ void skips(int *Out, unsigned Limit) {
  if (threadIdx.x < Limit)
    __syncthreads();
  // CHECK-LABEL: scenario Skipped
  // CHECK: :[[@LINE-2]]:{{.*}} thread (63,0,0) ends without reaching it [cucheck-barrier-divergence]
  Out[threadIdx.x] = 1;
}
SCENARIO(Skipped) {
  Buffer<int> Out(64);
  skips<<<1, 64>>>(Out, 64 - Extra);
}

__global__ void uneven(int *Out, int Count) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Out[threadIdx.x] = __syncthreads_count(1);
  // CHECK-LABEL: scenario Uneven
  // CHECK: :[[@LINE-2]]:{{.*}} ends without reaching it [cucheck-barrier-divergence]
}
SCENARIO(Uneven) {
  Buffer<int> Out(64);
  uneven<<<1, 64>>>(Out, 128 + 7 * Extra);
  EXPECT(Out.get() == 64);
}

// These are correct either way.
// CHECK-LABEL: scenario Guard

__global__ void guard(int *Out, unsigned Count) {
  __shared__ int Found;
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  // Threads that write the same value do not race with each other.
  Found = 1;
  __syncthreads();
  // The optimiser would have all threads load it.
  int Own = threadIdx.x ? 0 : Found;
  if (!threadIdx.x)
    Found = Own + 1;
  __syncthreads();
  Out[I] = Found;
}
SCENARIO(Guard) {
  Buffer<int> Out(75);
  guard<<<2, 64>>>(Out, 75);
  EXPECT(Out.get(74) == 2);
}

__global__ void signals(int *Out) {
  __shared__ int Lock, Total, Message;
  __shared__ volatile int IsReady;
  if (!threadIdx.x)
    Lock = Total = IsReady = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    Message = 5;
    __threadfence_block();
    IsReady = 1;
  } else if (threadIdx.x < 32) {
    while (!threadIdx.x && !IsReady) {
    }
    __threadfence_block();
    __syncwarp();
    Out[threadIdx.x] = Message;
  }
  __syncthreads();
  if (threadIdx.x % 32 == 0) {
    while (atomicCAS(&Lock, 0, 1)) {
    }
    __threadfence_block();
    ++Total;
    __threadfence_block();
    atomicExch(&Lock, 0);
  }
  __syncthreads();
  Out[32] = Total;
}
SCENARIO(Signals) {
  Buffer<int> Out(33);
  signals<<<1, 96>>>(Out);
  EXPECT(Out.get(31) == 5 && Out.get(32) == 3);
}

__global__ void specialised(int *Out) {
  __shared__ int Handed;
  if (threadIdx.x < 32) {
    Handed = 3;
    __barrier_sync(1);
  } else {
    __barrier_sync(1);
    *Out = Handed;
  }
}
SCENARIO(Specialised) {
  Buffer<int> Out(1);
  specialised<<<1, 64>>>(Out);
  EXPECT(Out.get() == 3);
}

__global__ void fillsAll(int *Out) {
  __shared__ int All[12 * 1024];
  for (int I = threadIdx.x; I < 12 * 1024; I += blockDim.x)
    All[I] = I;
  __syncthreads();
  Out[threadIdx.x] = All[12 * 1024 - 1 - threadIdx.x];
}
SCENARIO(AllOfSharedMemory) {
  Buffer<int> Out(1024);
  fillsAll<<<4, 1024>>>(Out);
  EXPECT(Out.get() == 12 * 1024 - 1);
}

__global__ void largest(int *Out, int Skips) {
  __shared__ int Best;
  if (!threadIdx.x)
    Best = 0;
  __syncthreads();
  if (int Own = threadIdx.x; Own > Best)
    atomicMax(&Best, Own);
  if (!Skips)
    __syncthreads();
  Out[threadIdx.x] = Best;
  // CHECK: races.cu:{{[0-9]+}}:{{.*}} of 'Best' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(LookBeforeUpdate) {
  Buffer<int> Out(64);
  largest<<<1, 64>>>(Out, Extra);
  EXPECT(Out.get() == 63);
}

__global__ void countIn(int *Out, int Skips) {
  __shared__ int Arrived;
  if (!threadIdx.x)
    Arrived = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block>(Arrived).fetch_add(1);
  if (!Skips)
    __syncthreads();
  if (!threadIdx.x)
    *Out = Arrived;
  // CHECK: races.cu:{{[0-9]+}}:{{.*}} of 'Arrived' races with {{.*}} [cucheck-shared-race]
}
SCENARIO(ResultOfUpdateIsDropped) {
  Buffer<int> Out(1);
  countIn<<<1, 64>>>(Out, Extra);
  EXPECT(Out.get() == 64);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

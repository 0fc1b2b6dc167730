// Locals end with their scope, and blocks of the device heap with free.
//
// RUN: %cucheck -O2  -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck -O0 -g  -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

__device__ int *pick(int *Outer, bool Own) {
  int Scratch[2] = {1, 2};
  int *Chosen = Own ? Scratch : Outer;
  return Chosen;
}
template <bool Own>
__global__ void inlined(int *Out) {
  *Out = pick(Out, Own)[0];
  // CHECK-LABEL: scenario Inlined
  // CHECK: :[[@LINE-2]]:{{.*}} 'Scratch' after its scope ended [cucheck-use-after-scope]
}
SCENARIO(Inlined) {
  Buffer<int> Out(1);
  (Extra ? inlined<true> : inlined<false>)<<<1, 1>>>(Out);
}

// More locals escape than a frame record lists, and their scopes take turns.
__device__ __noinline__ int through(int *const volatile *Where) { return (*Where)[1]; }
template <int Left>
__device__ __forceinline__ int takeTurns(int Seed) {
  int Sum = 0;
  {
    int Pair[2] = {0, Seed}, *Start = Pair;
    Sum = through(&Start);
  }
  if constexpr (Left > 1)
    Sum += takeTurns<Left - 1>(Seed);
  return Sum;
}
__global__ void manyLocals(int *Out, int Seed) { *Out = takeTurns<40>(Seed); }
// CHECK-LABEL: scenario ManyLocals
SCENARIO(ManyLocals) {
  Buffer<int> Out(1);
  manyLocals<<<1, 1>>>(Out, 2);
  EXPECT(Out.get() == 80);
}

__global__ void block(int *Out, int Late) {
  int *Kept = nullptr;
  {
    int Inner[2] = {Late, 5};
    Kept = Inner;
    *Out = Kept[1];
  }
  if (Late)
    *Out = Kept[Late];
  // CHECK-LABEL: scenario Block
  // CHECK: :[[@LINE-2]]:{{.*}} 'Inner' after its scope ended [cucheck-use-after-scope]
}
SCENARIO(Block) {
  Buffer<int> Out(1);
  block<<<1, 1>>>(Out, Extra);
  EXPECT(Out.get() == 5);
}

__device__ __noinline__ int *pickLater(int *Outer, int Own) {
  int Scratch[4] = {1, 2, Own};
  int *Chosen = Own ? Scratch + Own : Outer;
  return Chosen;
}
__global__ void called(int *Out, int Own) {
  *Out = *pickLater(Out, Own) + 1;
  // CHECK-LABEL: scenario Called
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-use-after-scope]
}
SCENARIO(Called) {
  Buffer<int> Out(1);
  called<<<1, 1>>>(Out, Extra);
}

__device__ __noinline__ void publish(int *volatile *To, int Own) {
  int Scratch[4] = {1, 2, Own};
  if (Own)
    *To = Scratch;
}
__global__ void published(int *Out, int Own) {
  int *volatile Slot = Out;
  publish(&Slot, Own);
  *Out = *Slot + 1;
  // CHECK-LABEL: scenario Published
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-use-after-scope]
}
SCENARIO(Published) {
  Buffer<int> Out(1);
  published<<<1, 1>>>(Out, Extra);
}

// The optimiser would drop the block and its stores.
__global__ void heapOverrun(int Count) {
  int *Block = new int[5];
  for (int I = 0; I < Count; ++I)
    Block[I] = I;
  // CHECK-LABEL: scenario HeapOverrun
  // CHECK: :[[@LINE-2]]:{{.*}} end of a block of the device heap [cucheck-out-of-bounds]
  // CHECK: :[[@LINE-5]]:{{.*}} note: the block was allocated here
  delete[] Block;
}
SCENARIO(HeapOverrun) { heapOverrun<<<1, 32>>>(5 + Extra); }

// The start of a block is not taken for the end of the one before.
__global__ void heapUnderrun(int *Out, int Back) {
  auto *Block = static_cast<int *>(malloc(256));
  Block[0] = Block[63] = 1;
  __syncthreads();
  Out[threadIdx.x] = Block[threadIdx.x == 5 ? -Back : 0];
  // CHECK-LABEL: scenario HeapUnderrun
  // CHECK: :[[@LINE-2]]:{{.*}} start of a block of the device heap [cucheck-out-of-bounds]
  __syncthreads();
  free(Block);
}
SCENARIO(HeapUnderrun) {
  Buffer<int> Out(8);
  heapUnderrun<<<1, 8>>>(Out, 12 * Extra);
}

__global__ void heapStale(int *Out, int Stale) {
  auto *Old = static_cast<int *>(malloc(16));
  free(Old);
  auto *New = static_cast<int *>(malloc(16));
  *New = 3;
  *Out = *(Stale ? Old : New);
  // CHECK-LABEL: scenario HeapStale
  // CHECK: :[[@LINE-2]]:{{.*}} after it was freed [cucheck-use-after-free]
  // CHECK: :[[@LINE-6]]:{{.*}} note: the block was freed here
  free(New);
}
SCENARIO(HeapStale) {
  Buffer<int> Out(1);
  heapStale<<<1, 1>>>(Out, Extra);
  EXPECT(Out.get() == 3);
}

__global__ void badFrees(int *FromHost, int Extra) {
  auto *Block = static_cast<char *>(malloc(64));
  if (Extra)
    free(Block + 8);
  // CHECK-LABEL: scenario BadFrees
  // CHECK: :[[@LINE-2]]:{{.*}} a pointer 8 bytes into {{.*}} [cucheck-invalid-free]
  free(Block);
  free(Extra ? Block : nullptr);
  // CHECK: :[[@LINE-1]]:{{.*}} [cucheck-double-free]
  free(Extra ? FromHost : nullptr);
  // CHECK: :[[@LINE-1]]:{{.*}} not from malloc {{.*}} [cucheck-invalid-free]
}
SCENARIO(BadFrees) {
  Buffer<int> FromHost(1);
  badFrees<<<1, 1>>>(FromHost, Extra);
}

// Many times the heap's size goes through the quarantine.
__global__ void churn(int *Failures, int Bytes, int Rounds) {
  for (int I = 0; I < Rounds; ++I) {
    auto *Block = static_cast<char *>(malloc(Bytes + I));
    if (Block)
      Block[Bytes + I - 1] = 1;
    else
      atomicAdd(Failures, 1);
    free(Block);
  }
}
SCENARIO(Churn) {
  Buffer<int> Failures(1);
  churn<<<16, 64>>>(Failures, 500, 32);
  churn<<<1, 1>>>(Failures, 1 << 20, 32);
  EXPECT(Failures.get() == 0);
  // CHECK-LABEL: scenario Churn
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

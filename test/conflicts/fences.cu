// Fences, flags and locks order accesses of global memory; each bug leaves out one part.
//
// RUN: %cucheck --cucheck=race -std=c++17 -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: python3 %S/Inputs/each_bug.py %s %t.O2 %t.O0

#include "../Inputs/Scenarios.h"

#include <cuda/atomic>

enum Omits { Nothing,
             Fence,
             WideFence,
             Barrier,
             Wait,
             SecondFence,
             Order };

__global__ void lastBlock(int *Parts, unsigned *Tickets, int *Sum, Omits What) {
  __shared__ bool IsLast;
  Parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  if (What != Barrier)
    __syncthreads();
  if (!threadIdx.x) {
    if (What == WideFence)
      __threadfence_block();
    else if (What != Fence)
      __threadfence();
    IsLast = atomicInc(Tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!IsLast)
    return;
  for (int I = threadIdx.x; I < gridDim.x * blockDim.x; I += blockDim.x)
    atomicAdd(Sum, Parts[I]);
  if (threadIdx.x == 1)
    *Tickets = 0;
}
static void reduce(int Extra, Omits What) {
  Buffer<int> Parts(8 * 64), Sum(1);
  Buffer<unsigned> Tickets(1);
  for (int Twice = 0; Twice < 2; ++Twice)
    lastBlock<<<8, 64>>>(Parts, Tickets, Sum, Extra ? What : Nothing);
  EXPECT(Sum.get() == 2 * 8 * 64);
}
// NoFence: global-race: no fence has followed
SCENARIO(NoFence) { reduce(Extra, Fence); }
// BlockFence: global-race: in the place of __threadfence_block()
SCENARIO(BlockFence) { reduce(Extra, WideFence); }
// NoBarrier: global-race: __syncthreads() before it
SCENARIO(NoBarrier) { reduce(Extra, Barrier); }

// Each block waits for the one before it, as a scan with look-back does.
__global__ void chain(int *Next, int *Totals, volatile int *Ready, Omits What) {
  __shared__ int Own;
  if (!threadIdx.x) {
    Own = atomicAdd(Next, 1);
    while (Own && What != Wait && !Ready[Own - 1]) {
    }
    if (What != SecondFence)
      __threadfence();
  }
  __syncthreads();
  int At = Own * blockDim.x + threadIdx.x;
  Totals[At] = 1 + (Own ? Totals[At - blockDim.x] : 0);
  if (What != Order)
    __threadfence();
  __syncthreads();
  if (!threadIdx.x)
    Ready[Own] = 1;
}
static void scan(int Extra, Omits What) {
  Buffer<int> Next(1), Totals(6 * 64), Ready(6);
  chain<<<6, 64>>>(Next, Totals, Ready, Extra ? What : Nothing);
  EXPECT(Totals.get(6 * 64 - 1) == 6);
}
// NoWait: global-race: 'Totals'
SCENARIO(NoWait) { scan(Extra, Wait); }
// NoRelease: global-race: no fence has followed
SCENARIO(NoRelease) { scan(Extra, Order); }

// NoAcquire: global-race: put __threadfence() after the wait
__global__ void handOver(int *Data, volatile int *Flag, int *Out, int Fences) {
  if (!blockIdx.x) {
    *Data = 7;
    __threadfence();
    *Flag = 1;
    return;
  }
  while (!*Flag) {
  }
  if (Fences)
    __threadfence();
  *Out = *Data;
}
SCENARIO(NoAcquire) {
  Buffer<int> Data(1), Flag(1), Out(1);
  handOver<<<2, 1>>>(Data, Flag, Out, !Extra);
  EXPECT(Out.get() == 7);
}

template <cuda::memory_order Store>
__global__ void releases(int *Data, int *Flag, int *Out) {
  cuda::atomic_ref<int, cuda::thread_scope_device> Ready(*Flag);
  if (!blockIdx.x) {
    *Data = 7;
    Ready.store(1, Store);
    return;
  }
  while (!Ready.load(cuda::memory_order_acquire)) {
  }
  *Out = *Data;
}
// Relaxed: global-race: 'Data'
SCENARIO(Relaxed) {
  Buffer<int> Data(1), Flag(1), Out(1);
  if (Extra)
    releases<cuda::memory_order_relaxed><<<2, 1>>>(Data, Flag, Out);
  else
    releases<cuda::memory_order_release><<<2, 1>>>(Data, Flag, Out);
  EXPECT(Out.get() == 7);
}

__global__ void locked(int *Lock, int *Sum, Omits What) {
  for (int Round = 0; Round < 2; ++Round) {
    while (atomicCAS(Lock, 0, 1)) {
    }
    if (What != SecondFence)
      __threadfence();
    if (What != Order)
      ++*Sum;
    if (What != Fence)
      __threadfence();
    atomicExch(Lock, 0);
    if (What == Order)
      ++*Sum;
  }
}
static void lock(int Extra, Omits What) {
  Buffer<int> Lock(1), Sum(1);
  locked<<<3, 34>>>(Lock, Sum, Extra ? What : Nothing);
  EXPECT(Sum.get() == 2 * 3 * 34);
}
// UnlockWithoutFence: global-race: __threadfence()
SCENARIO(UnlockWithoutFence) { lock(Extra, Fence); }
// LockWithoutFence: global-race: after taking the lock
SCENARIO(LockWithoutFence) { lock(Extra, SecondFence); }
// OutsideLock: global-race: 'Sum'
SCENARIO(OutsideLock) { lock(Extra, Order); }

// An item belongs to whoever has taken it from the stack.
struct Stack {
  int Lock, Size, Items[64];
};
__global__ void pushAndPop(Stack *S, int *Payloads) {
  auto Guarded = [&](auto Section) {
    while (atomicExch(&S->Lock, 1)) {
    }
    __threadfence();
    Section();
    __threadfence();
    atomicExch(&S->Lock, 0);
  };
  int Own = blockIdx.x * blockDim.x + threadIdx.x;
  Payloads[Own] = 1;
  Guarded([&] { S->Items[S->Size++] = Own; });
  Guarded([&] { Own = S->Items[--S->Size]; });
  ++Payloads[Own];
}
SCENARIO(Ownership) {
  Buffer<Stack> S(1);
  Buffer<int> Payloads(64);
  pushAndPop<<<4, 16>>>(S, Payloads);
  EXPECT(Payloads.get(5) == 2);
}

// A flag in shared memory, and a named barrier, order global accesses too.
__global__ void withinBlock(int *Data, int *Out, int Syncs) {
  __shared__ volatile int Ready;
  if (!threadIdx.x)
    Ready = 0;
  __syncthreads();
  if (!threadIdx.x) {
    Data[64] = 1;
    __threadfence_block();
    Ready = 1;
  } else if (threadIdx.x == 32) {
    while (!Ready) {
    }
    __threadfence_block();
    ++Data[64];
  }
  Data[threadIdx.x] = 3;
  if (Syncs)
    asm volatile("barrier.sync 1, 64;" ::: "memory");
  Out[threadIdx.x] = Data[threadIdx.x ^ 32];
}
// NamedBarrier: global-race: 'Data'
SCENARIO(NamedBarrier) {
  Buffer<int> Data(65), Out(64);
  withinBlock<<<1, 64>>>(Data, Out, !Extra);
  EXPECT(Data.get(64) == 2 && Out.get(1) == 3);
}

// One thread may get the block of the heap that another has freed.
__global__ void usesHeap(int *Out) {
  for (int Round = 0; Round < 4; ++Round) {
    auto *Own = static_cast<volatile int *>(malloc(16));
    *Own = threadIdx.x;
    Out[threadIdx.x] = *Own;
    free(const_cast<int *>(Own));
  }
}
SCENARIO(Heap) {
  Buffer<int> Out(64);
  usesHeap<<<1, 64>>>(Out);
  EXPECT(Out.get(40) == 40);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// The lanes of a warp wait for one another, and so reach the same checks in ever
// changing groups. No check may hold a lane back that another is waiting for.
//
// REQUIRES: gpu, clusters
// RUN: %cucheck --cucheck=all -O2 %s -o %t.all
// RUN: %silent %t.all
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %silent %t

#include "Inputs/Ptx.h"
#include "Inputs/Relay.h"

#include <cooperative_groups.h>
#include <cuda/semaphore>

namespace cg = cooperative_groups;

SCENARIO(Relay) {
  constexpr int Blocks = 1024, Rounds = 100;
  Ramp In(32);
  Buffer<int> Out(32 * Blocks);
  relay<<<Blocks, 64>>>(In, Out, Rounds);
  EXPECT(Out.get() == 31 * Rounds && Out.get(32 * Blocks - 2) == Rounds);
}

// The kernels below count their lanes, and so have them meet again after each check.

__global__ void takeTurns(int **Locks, int *Totals, int *Lanes) {
  atomicMax(Lanes, __popc(__activemask()));
  int *Lock = Locks[blockIdx.x];
  while (atomicCAS(Lock, 0, 1)) {
  }
  __threadfence();
  static_cast<volatile int *>(Totals)[blockIdx.x] += 1;
  __threadfence();
  atomicExch(Lock, 0);
}
SCENARIO(Lock) {
  constexpr int Blocks = 64;
  Buffer<int> Words(Blocks), Totals(Blocks), Lanes(1);
  Buffer<int *> Locks(Blocks);
  for (int I = 0; I < Blocks; ++I)
    Locks.set(I, Words + I);
  takeTurns<<<Blocks, 64>>>(Locks, Totals, Lanes);
  EXPECT(Totals.get(Blocks - 1) == 64);
}

// Each lane opens the gate of the next.
template <bool HasPredicate>
__global__ void chain(const int *Order, int *Passed, int *Lanes) {
  __shared__ uint64_t Even[16], Odd[16];
  auto Gate = [](int Lane) { return shared((Lane % 2 ? Odd : Even) + Lane / 2); };
  atomicMax(Lanes, __popc(__activemask()));
  initialize(Gate(threadIdx.x), 1);
  __syncthreads();
  if (!threadIdx.x)
    arrive(Gate(0));
  __syncthreads();
  int Own = Order[threadIdx.x];
  if (HasPredicate)
    PTX("{ .reg .pred p, q; setp.ne.b32 q, %1, 0; setp.eq.b32 p, %1, 0;"
        "Again: @q mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra Again; }" ::"r"(Gate(Own)),
        "r"(Own));
  else
    await(Gate(Own), 0);
  atomicAdd(Passed, 1);
  if (Own < 31)
    arrive(Gate(Own + 1));
}
template <bool HasPredicate>
static bool allPass() {
  Ramp Order(32);
  Buffer<int> Passed(1), Lanes(1);
  chain<HasPredicate><<<64, 32>>>(Order, Passed, Lanes);
  return Passed.get() == 64 * 32;
}
SCENARIO(Chain) { EXPECT(allPass<false>()); }
SCENARIO(ChainWithPredicate) { EXPECT(allPass<true>()); }

// The lanes that come out of a semaphore together reserve their places together.
__global__ void queueUp(int *Places, int *Counts) {
  __shared__ cuda::counting_semaphore<cuda::thread_scope_block, 5> Room;
  if (!threadIdx.x)
    new (&Room) cuda::counting_semaphore<cuda::thread_scope_block, 5>(5);
  __syncthreads();
  for (int Round = 0; Round < 4; ++Round) {
    Room.acquire();
    cg::coalesced_group Group = cg::coalesced_threads();
    int First = Group.thread_rank() ? 0 : atomicAdd(Counts + blockIdx.x, Group.size());
    atomicAdd(Places + 256 * blockIdx.x + Group.shfl(First, 0) + Group.thread_rank(), 1);
    Room.release();
  }
}
SCENARIO(Queue) {
  constexpr int Blocks = 256;
  Buffer<int> Places(256 * Blocks), Counts(Blocks);
  queueUp<<<Blocks, 64>>>(Places, Counts);
  std::vector<int> Taken(256 * Blocks);
  cudaMemcpy(Taken.data(), Places, Taken.size() * sizeof(int), cudaMemcpyDeviceToHost);
  EXPECT(Taken == std::vector<int>(Taken.size(), 1));
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

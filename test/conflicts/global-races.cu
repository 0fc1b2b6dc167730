// Races on global memory in kernels without fences, and their correct forms.
//
// RUN: %cucheck --cucheck=race -std=c++17 -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
//
// A race may be found at either of its accesses, so each bug runs by itself.
// RUN: python3 %S/Inputs/each_bug.py %s %t.O2 %t.O0
//
// RUN: %fails %t.O2 Update | FileCheck %s
// RUN: echo "global-race:accumulate" > %t.suppressions
// RUN: env CUCHECK_OPTIONS=suppressions=%t.suppressions %silent %t.O2 Update
//
// The other groups add nothing for it.
// RUN: %device_ir --cucheck=init,undefined,float -std=c++17 -O2 %s | not grep __cucheck_global_check

#include "../Inputs/Scenarios.h"

__device__ int self() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Update: global-race: update of element {{[0-3]}} of 'Sums' races with an update by
__global__ void accumulate(float *Sums, int Plain) {
  // CHECK: global-races.cu:[[@LINE+7]]:22: error: update of element {{[0-3]}} of 'Sums' races with an update by thread ({{.*}}) of {{.*}}block{{.*}} [cucheck-global-race]
  // CHECK: in accumulate(float*, int), block
  // CHECK: lies between the two, so either may come first
  // CHECK: global-races.cu:[[@LINE+4]]:22: note: the update by thread
  // CHECK: note: launched here with 4 blocks of 64 threads
  // CHECK: hint: several threads update this element; use an atomic operation
  if (Plain)
    Sums[self() % 4] += 1;
  else
    atomicAdd(&Sums[self() % 4], 1);
}
SCENARIO(Update) {
  Buffer<float> Sums(4);
  accumulate<<<4, 64>>>(Sums, Extra);
  EXPECT(Sums.get(3) == 64);
}

// InPlace: global-race: second buffer
__global__ void rotate(const int *From, int *To) {
  To[self()] = From[(self() + blockDim.x) % (gridDim.x * blockDim.x)] + 1;
}
SCENARIO(InPlace) {
  Buffer<int> A(256), B(256);
  rotate<<<4, 64>>>(A, Extra ? A : B);
  EXPECT(B.get(9) == 1);
}

// Halves: global-race: {{element 255 of 'From'|element 0 of 'To'}}
SCENARIO(Halves) {
  Buffer<int> Both(512);
  rotate<<<4, 64>>>(Both + Extra, Both + 256);
  EXPECT(Both.get(300) == 1);
}

// Warps: global-race: __syncthreads()
__global__ void mirror(int *Scratch, int *Out, int Skips) {
  int *Own = Scratch + blockIdx.x * blockDim.x;
  for (int Round = 0; Round < 3; ++Round) {
    Own[threadIdx.x] = Round + threadIdx.x;
    __syncthreads();
    Out[self()] += Own[threadIdx.x ^ 32];
    if (!Skips)
      __syncthreads();
  }
}
SCENARIO(Warps) {
  Buffer<int> Scratch(128), Out(128);
  mirror<<<2, 64>>>(Scratch, Out, Extra);
  EXPECT(Out.get(0) == 3 * 33);
}

// Lanes: global-race: __syncwarp()
__global__ void swapLanes(int *Scratch, int *Out, unsigned Mask, int By) {
  Scratch[threadIdx.x] = threadIdx.x;
  if (Mask)
    __syncwarp(Mask == ~0U ? Mask : Mask << (threadIdx.x & 16));
  Out[threadIdx.x] = Scratch[threadIdx.x ^ By];
}
SCENARIO(Lanes) {
  Buffer<int> Scratch(32), Out(32);
  swapLanes<<<1, 32>>>(Scratch, Out, Extra ? 0 : ~0U, 1);
  EXPECT(Out.get(6) == 7);
}
// OtherTile: global-race: of this block
SCENARIO(OtherTile) {
  Buffer<int> Scratch(32), Out(32);
  swapLanes<<<1, 32>>>(Scratch, Out, 0xffff, Extra ? 16 : 8);
  EXPECT(Out.get(1) == 9);
}

// BarrierIsNoGridSync: global-race: 'Total'
__device__ int Total;
__global__ void clearAndCount(int Clears) {
  if (Clears && !self())
    Total = 0;
  __syncthreads();
  atomicAdd(&Total, 1);
}
SCENARIO(BarrierIsNoGridSync) {
  clearAndCount<<<1, 64>>>(1);
  clearAndCount<<<3, 64>>>(Extra);
}

// EarlierWrite: global-race: of block
__global__ void readBack(int *Slots, int *Out, int Next) {
  if (!threadIdx.x)
    Slots[blockIdx.x] = 5;
  __syncthreads();
  Out[self()] = Slots[blockIdx.x];
  __syncthreads();
  if (blockIdx.x)
    Out[self()] += Slots[blockIdx.x - Next];
}
SCENARIO(EarlierWrite) {
  Buffer<int> Slots(2), Out(128);
  readBack<<<2, 64>>>(Slots, Out, Extra);
  EXPECT(Out.get(127) == 10);
}

// SameValue: global-race: write of 'Changed' races with a write
__global__ void flag(int *Changed, int Varies) {
  *Changed = Varies ? blockIdx.x : 1;
}
SCENARIO(SameValue) {
  Buffer<int> Changed(1);
  flag<<<4, 64>>>(Changed, Extra);
  EXPECT(Changed.get() == 1);
}

// Bytes: global-race: element 62 of
__global__ void bytes(char *Text, int Strays) {
  Text[self() - (Strays && self() == 63)] = self();
}
SCENARIO(Bytes) {
  Buffer<char> Text(64);
  bytes<<<2, 32>>>(Text, Extra);
  EXPECT(Text.get(63) == 63);
}

// Members: global-race: 'Bodies'
__global__ void members(float4 *Bodies, int UsesW) {
  float4 Other = Bodies[self() ^ 1];
  Bodies[self()].w = Other.x + 1 + (UsesW ? Bodies[self() ^ 1].w : 0);
}
SCENARIO(Members) {
  Buffer<float4> Bodies(64);
  members<<<2, 32>>>(Bodies, Extra);
  EXPECT(Bodies.get(3).w == 1);
}

// Vectors: global-race: 'Data'
__global__ void vectors(int *Data, int *Out, int Ahead) {
  reinterpret_cast<int4 *>(Data)[self()] = {1, 2, 3, 4};
  Out[self()] = Data[4 * self() + 3 + Ahead];
}
SCENARIO(Vectors) {
  Buffer<int> Data(257), Out(64);
  vectors<<<2, 32>>>(Data, Out, Extra);
  EXPECT(Out.get(9) == 4);
}

// NarrowAtomic: global-race: atomic only within its block
__global__ void countInBlock(int *Counts, int Shared) {
  atomicAdd_block(Counts + (Shared ? 0 : blockIdx.x), 1);
}
SCENARIO(NarrowAtomic) {
  Buffer<int> Counts(2);
  countInBlock<<<2, 64>>>(Counts, Extra);
  EXPECT(Counts.get(1) == 64);
}

// Guard: global-race: 'Best'
__global__ void best(int *Best, double *Sum, int Plain) {
  if (self() > (Plain ? +*Best : +*static_cast<volatile int *>(Best)))
    atomicMax(Best, self());
  auto *Bits = reinterpret_cast<unsigned long long *>(Sum);
  unsigned long long Old = *Bits, Assumed;
  do {
    Assumed = Old;
    Old = atomicCAS(Bits, Assumed,
                    __double_as_longlong(__longlong_as_double(Assumed) + 1));
  } while (Old != Assumed);
}
SCENARIO(Guard) {
  Buffer<int> Best(1);
  Buffer<double> Sum(1);
  best<<<2, 32>>>(Best, Sum, Extra);
  EXPECT(Best.get() == 63 && Sum.get() == 64);
}

// Queue: global-race: races with
__global__ void push(int *Count, int *Items, int Plain) {
  Items[Plain ? (*Count)++ : atomicAdd(Count, 1)] = self();
}
SCENARIO(Queue) {
  Buffer<int> Count(1), Items(128);
  push<<<2, 64>>>(Count, Items, Extra);
  EXPECT(Count.get() == 128);
}

// Table: global-race: races with a write
__global__ void throughTable(int **Rows, int Collides) {
  Rows[Collides ? 0 : blockIdx.x][threadIdx.x] = self();
}
SCENARIO(Table) {
  Buffer<int> A(32), B(32);
  Buffer<int *> Rows(2);
  Rows.set(0, A);
  Rows.set(1, B);
  throughTable<<<2, 32>>>(Rows, Extra);
  EXPECT(B.get(1) == 33);
}

// InCallee: global-race: of this block
__device__ __noinline__ int exchange(int *Data, int Syncs) {
  Data[threadIdx.x] = threadIdx.x;
  if (Syncs)
    __syncthreads();
  return Data[threadIdx.x ^ 32];
}
__global__ void callsOut(int *Data, int *Out, int Syncs) {
  Out[threadIdx.x] = exchange(Data, Syncs);
  __syncthreads();
  Data[threadIdx.x ^ 33] = 0;
}
SCENARIO(InCallee) {
  Buffer<int> Data(64), Out(64);
  callsOut<<<1, 64>>>(Data, Out, !Extra);
  EXPECT(Out.get(0) == 32);
}

// Replayed: global-race: captured here
__global__ void shiftedFill(int *Data, int *Step, int Overlaps) {
  Data[(self() / (1 + Overlaps) + 32 * *Step) % 128] = self();
}
__global__ void advance(int *Step) { ++*Step; }
SCENARIO(Replayed) {
  Buffer<int> Data(128), Step(1);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  for (int Twice = 0; Twice < 2; ++Twice) {
    shiftedFill<<<4, 32, 0, Stream>>>(Data, Step, Extra);
    advance<<<1, 1, 0, Stream>>>(Step);
  }
  cudaStreamEndCapture(Stream, &Graph);
  cudaGraphInstantiate(&Exec, Graph);
  // More launches than a page has tags.
  for (int I = 0; I < 40; ++I)
    cudaGraphLaunch(Exec, Stream);
  cudaStreamSynchronize(Stream);
  EXPECT(Step.get() == 80);
  cudaGraphExecDestroy(Exec);
  cudaGraphDestroy(Graph);
  cudaStreamDestroy(Stream);
}

// Large: global-race: element 0 of
__global__ void sparse(int *A, int *B, size_t Stride, int Wraps) {
  size_t At = Wraps && self() == 4095 ? 0 : self() * Stride;
  A[At] = self();
  B[self() * Stride] = self();
}
SCENARIO(Large) {
  // Every page of cells is used, and they outgrow the first pool.
  Buffer<int> A(4096 << 10), B(4096 << 10);
  sparse<<<16, 256>>>(A, B, 1 << 10, Extra);
  EXPECT(A.get(1 << 10) == 1);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

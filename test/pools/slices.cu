// Slices have their own bounds, lifetimes and names; a pool's own pointers do not.
// RUN: %cucheck -O0 %s -o %t.O0
// RUN: %silent %t.O0
// RUN: %fails %go_on %t.O0 bugs | %only_these
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %go_on %t bugs | %only_these
// RUN: %fails %t First | %only_these --check-prefix=HALT
// RUN: %silent env CUCHECK_OPTIONS=check_pools=0 %t First

#include "../Inputs/Scenarios.h"
#include <cucheck/cucheck.h>
#include <vector>

constexpr int N = 64;
constexpr size_t Bytes = N * sizeof(int);

struct Bump {
  char *Base, *Next;
  explicit Bump(void *Memory) : Base(static_cast<char *>(Memory)), Next(Base) {}
  __attribute__((alloc_size(2))) void *take(size_t Size) { return (Next += Size) - Size; }
  __attribute__((alloc_size(2, 3))) void *takeArray(int Count, int Size) {
    return take(Count * Size);
  }
  int *ints(int Count) { return static_cast<int *>(take(Count * sizeof(int))); }
  void reset() { Next = Base; }
};

struct Arena {
  char *Base;
  size_t Used = 0;
  int *get(int Count, const char *Name) {
    int *Start = reinterpret_cast<int *>(Base + Used);
    Used += Count * sizeof(int);
    cucheck_declare_slice(this, Start, Count * sizeof(int), Name);
    return Start;
  }
  void put(int *Start) { cucheck_release_slice(this, Start); }
  void clear() { cucheck_release_all_slices(this), Used = 0; }
};

/// Keeps from the compiler where a pointer has come from.
int *launder(int *Pointer) { return std::vector<int *>{Pointer}.front(); }

/// Each scenario has its own, since a site is reported only once.
#define FILL(Name) \
  __global__ void Name(int *Out) { Out[threadIdx.x] = 1; }
FILL(fill)

FILL(fillFirst)
SCENARIO(First) {
  Buffer<char> Slab(4096);
  Bump Pool(Slab);
  int *Scratch = static_cast<int *>(Pool.take(Bytes));
  int *Weights = static_cast<int *>(Pool.takeArray(N, sizeof(int)));
  fill<<<1, N>>>(Weights);
  fillFirst<<<1, N + Extra>>>(Scratch);
  // CHECK: error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // CHECK: 'Out' holds 64 ints (256 bytes); this is element 64
  // CHECK: slices.cu:[[@LINE-6]]:{{.*}} note: 'Scratch' allocated here by take
  // CHECK: note: it is a slice at byte 0 of 'Data', allocated here
  // CHECK: note: the access would land in 'Weights'
  // HALT: just past the end of 'Out' [cucheck-out-of-bounds]
}

SCENARIO(WholePool) {
  Buffer<char> Slab(4096);
  Bump Pool(Slab);
  int *First = Pool.ints(N);
  char *Mark = Pool.Next;
  Pool.ints(N), Pool.ints(N);
  cudaMemset(Slab, 0, 4096);
  cudaMemset(Pool.Base, 0, 4096);
  cudaMemset(Mark, 0, 2 * Bytes + 8);
  cudaMemset(launder(First + N), 0, 2 * Bytes);
  fill<<<1, 1024>>>(reinterpret_cast<int *>(Pool.Base));
  fill<<<1, 1024>>>(launder(reinterpret_cast<int *>(Slab.Data)));
  fill<<<1, 2 * N>>>(reinterpret_cast<int *>(Mark));
  cudaMemset(First, 0, Bytes + Extra);
  // CHECK: slices.cu:[[@LINE-1]]:3: error: cudaMemset writes 1 byte past the end of 'First' [cucheck-copy-out-of-bounds]
}

__global__ void fillBack(int *End) { End[-1 - int(threadIdx.x)] = 1; }
__global__ void fillTo(const int *End, int *Out) {
  if (Out + threadIdx.x != End || !threadIdx.x)
    Out[threadIdx.x] = 1;
}
FILL(fillUnseen)
SCENARIO(EndToEnd) {
  Buffer<char> Slab(4096);
  Bump Pool(Slab);
  Pool.ints(1);
  int *Left = Pool.ints(N), *Right = Pool.ints(N);
  fillBack<<<1, N>>>(Left + N);
  fillBack<<<1, N>>>(launder(Left + N));
  fillTo<<<1, N>>>(Left + N, Right);
  cudaMemset(launder(Left + N) - 1, 0, sizeof(int));
  fillUnseen<<<1, N + Extra>>>(launder(Right));
  // CHECK: error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // CHECK: in fillUnseen
  // CHECK: 'Out' holds 64 ints (256 bytes); this is element 64
}

__global__ void fillBefore(int *Out, int Shift) { Out[int(threadIdx.x) - Shift] = 1; }
struct Layer {
  int *Input, *Output;
};
static void runLayer(int *Output, int Shift) { fillBefore<<<1, N>>>(Output, Shift); }
SCENARIO(Members) {
  Buffer<char> Slab(4096);
  Bump Pool(Slab);
  Layer L{Pool.ints(N), Pool.ints(N)};
  runLayer(L.Output, Extra);
  // CHECK: error: write of 4 bytes just before the start of 'Out' [cucheck-out-of-bounds]
}

struct View {
  int *Start;
} Everything;
static void clear(const View &Part, size_t Size) { cudaMemset(Part.Start, 0, Size); }
SCENARIO(GlobalView) {
  Buffer<int> Slab(4 * N);
  Bump Pool(Slab);
  Everything.Start = Slab;
  clear({Pool.ints(N)}, Bytes);
  clear(Everything, 4 * Bytes);
}

FILL(fillReused)
SCENARIO(SilentReset) {
  Buffer<char> Slab(4096);
  Bump Pool(Slab);
  for (int I = 0; I < 8; ++I)
    Pool.ints(N);
  Pool.reset();
  int *Large = Pool.ints(2 * N);
  fill<<<1, 2 * N>>>(Large);
  fill<<<1, 3 * N / 2>>>(launder(reinterpret_cast<int *>(Pool.Next)));
  Pool.reset();
  int *Small = Pool.ints(8);
  fillReused<<<1, 8 + Extra>>>(Small);
  // CHECK: [cucheck-out-of-bounds]
  // CHECK: 'Out' holds 8 ints
}

FILL(fillInner)
SCENARIO(Nested) {
  Buffer<char> Slab(4096);
  Bump Outer(Slab);
  Outer.ints(4);
  int *Part = Outer.ints(4 * N);
  Bump Inner(Part);
  Inner.ints(N);
  int *Second = Inner.ints(N);
  fill<<<1, 4 * N>>>(Part);
  fill<<<1, 4 * N>>>(reinterpret_cast<int *>(Inner.Base));
  fillInner<<<1, N + Extra>>>(Second);
  // CHECK: [cucheck-out-of-bounds]
  // CHECK: in fillInner
  // CHECK: 'Out' holds 64 ints
}

__attribute__((alloc_size(1))) void *deviceAlloc(size_t Size) {
  void *Block = nullptr;
  cudaMalloc(&Block, Size);
  return Block;
}
SCENARIO(OtherAllocators) {
  char Host[64];
  Bump OnHost(Host);
  int *Word = OnHost.ints(1);
  void *Slab = deviceAlloc(4096);
  Bump Pool(Slab);
  Pool.ints(N);
  cudaMemset(Slab, 0, 4096);
  cudaMemcpy(Word, Slab, sizeof(int), cudaMemcpyDeviceToHost);
  EXPECT(*Word == 0);
  cudaFree(Slab);
}

FILL(fillDeclared)
FILL(fillReleased)
SCENARIO(Declared) {
  Buffer<char> Slab(4096);
  Arena Pool{Slab};
  int *Keys = Pool.get(N, "keys");
  int *Nothing = Pool.get(0, nullptr), *Values = Pool.get(N, "values");
  Pool.put(Nothing);
  fillDeclared<<<1, N + Extra>>>(Keys);
  // CHECK: [cucheck-out-of-bounds]
  // CHECK: note: 'keys' allocated here by cucheck_declare_slice
  // CHECK: note: the access would land in 'values'
  cudaDeviceSynchronize();
  if (Extra)
    Pool.put(Values);
  fillReleased<<<1, N>>>(launder(Values));
  // CHECK: error: write of 4 bytes in 'Out' after it was freed [cucheck-use-after-free]
  // CHECK: note: 'values' freed here by cucheck_release_slice
  cudaDeviceSynchronize();
  Pool.put(Values);
  // CHECK: error: 'values' is given back to its pool a second time [cucheck-double-free]
  Pool.clear();
  cudaMemset(Pool.Base, 0, 4096);
  if (Extra)
    cudaMemset(Keys, 0, 4);
  // CHECK: error: cudaMemset writes 'Keys' after it was freed [cucheck-use-after-free]
  // CHECK: note: 'keys' freed here by cucheck_release_all_slices
  fill<<<1, 1024>>>(Pool.get(1024, "all"));
  Pool.clear();
  Pool.get(1024 + Extra, "too much");
  // CHECK: error: a slice of 4100 bytes does not fit in 'Data' [cucheck-out-of-bounds]
}

char *alignUp(char *Pointer) {
  return reinterpret_cast<char *>((reinterpret_cast<size_t>(Pointer) + 15) & ~size_t{15});
}
void *takeAligned(char **Next, size_t Size) {
  char *Start = nullptr;
  if (Size > 4096)
    return nullptr;
  Start = alignUp(*Next);
  *Next = Start + Size;
  cucheck_declare_slice(Next, Start, Size, "aligned");
  return Start;
}
SCENARIO(OtherDeclarations) {
  Buffer<char> Slab(4096);
  char *Next = Slab;
  void *Head = takeAligned(&Next, 100);
  char *Tail = Slab + 2048;
  cucheck_declare_slice(&Slab, Tail, 100, "tail");
  cudaMemset(Slab, 0, 4096);
  cudaMemset(Slab + 2048, 0, 2048);
  cudaMemset(Head, 0, 100 + Extra);
  // CHECK: 1 byte past the end of 'Head' [cucheck-copy-out-of-bounds]
  cudaMemset(Tail + 1, 0, 99 + Extra);
  // CHECK: 1 byte past the end of 'tail' [cucheck-copy-out-of-bounds]
}

/// Puts a pointer where a kernel has to load it.
struct Stored : Buffer<int *> {
  explicit Stored(void *Pointer) : Buffer(1) { set(0, static_cast<int *>(Pointer)); }
};
#define FILL_LOADED(Name) \
  __global__ void Name(int **Out, int Shift = 0) { (*Out)[int(threadIdx.x) - Shift] = 1; }
FILL_LOADED(fillLoaded)
FILL_LOADED(fillLoadedSlice)
SCENARIO(Loaded) {
  Buffer<char> Slab(4096);
  Bump Pool(Slab);
  Pool.ints(4);
  int *Left = static_cast<int *>(Pool.take(32));
  int *Right = static_cast<int *>(Pool.take(Bytes));
  fillLoaded<<<1, 1024>>>(Stored(Pool.Base));
  fillLoaded<<<1, 8>>>(Stored(Left + 8), 8);
  fillLoaded<<<1, N>>>(Stored(Right));
  fillLoadedSlice<<<1, 8 + Extra>>>(Stored(Left));
  // CHECK: error: write of 4 bytes just past the end of 'Left' [cucheck-out-of-bounds]
  // CHECK: 'Left' holds 32 bytes; this is byte 32
  // CHECK: note: it is a slice at byte 16 of 'Data'
  // CHECK: note: the access would land in 'Right'
  cudaDeviceSynchronize();
  Pool.reset();
  Pool.ints(4);
  fillLoaded<<<1, 4 * N>>>(Stored(Pool.Next));
}

static cudaStream_t capture() {
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  return cudaStreamPerThread;
}
static cudaGraphExec_t captured() {
  cudaGraph_t Graph;
  cudaGraphExec_t Ready;
  cudaStreamEndCapture(cudaStreamPerThread, &Graph);
  cudaGraphInstantiate(&Ready, Graph, 0);
  cudaGraphDestroy(Graph);
  return Ready;
}
FILL(fillCaptured)
SCENARIO(Graphs) {
  Buffer<char> Slab(4096);
  Arena Pool{Slab};
  Pool.get(N, "first");
  int *Second = Pool.get(N, "second");
  fillCaptured<<<1, N + Extra, 0, capture()>>>(Second);
  cudaGraphExec_t Graph = captured();
  cudaGraphLaunch(Graph, nullptr);
  // CHECK: error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // CHECK: 'Out' holds 64 ints (256 bytes); this is element 64
  // CHECK: note: 'second' allocated here
  cudaDeviceSynchronize();

  // The graph outlives its slice, and another is given all that follows a mark.
  Pool.clear();
  Pool.get(N, "first"), Pool.get(1, "smaller");
  cudaGraphLaunch(Graph, nullptr);
  cudaDeviceSynchronize();
  auto *Mark = reinterpret_cast<int *>(Pool.Base + Bytes);
  fill<<<1, 4 * N, 0, capture()>>>(launder(Mark));
  cudaGraphExec_t Rest = captured();
  cudaGraphLaunch(Rest, nullptr);
  cudaGraphExecDestroy(Graph), cudaGraphExecDestroy(Rest);
}

CUCHECK_UNCHECKED __global__ void fillUnchecked(int *Out) { Out[threadIdx.x] = 1; }
SCENARIO(Unchecked) {
  Buffer<int> Slab(2 * N);
  Bump Pool(Slab);
  fillUnchecked<<<1, N + 1>>>(Pool.ints(N));
  EXPECT(Slab.get(N) == 1);
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

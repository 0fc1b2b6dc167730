// A pointer may lie outside its allocation, also on the start of another, and
// still belongs to the one that it was computed from. Any other pointer belongs
// to the allocation that it points into.
//
// RUN: %cucheck -O2 -fverify-intermediate-code %s %S/Inputs/shift.cpp -o %t.O2
// RUN: %cucheck -O0 -g -fverify-intermediate-code %s %S/Inputs/shift.cpp -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"
#include "Inputs/Shift.h"

#include <cstdint>
#include <utility>

struct View {
  int *Data;
};

/// Three allocations. A pointer of `Own` is biased to lie in `Other`, and a bug
/// takes it into `Third`.
struct Trio {
  Buffer<int> Own{64}, Other{64}, Third{64};

  /// The index at which a pointer to `Other[At]` reaches `Own[5]`.
  long back(int At = 0) const { return distance(Other.Data + At, Own.Data + 5); }
  long astray(int At = 0) const { return distance(Other.Data + At, Third.Data); }
  long bias(int At = 0) const { return distance(Own, Other.Data + At); }
};

__global__ void inStruct(View V, long Index) {
  V.Data[Index] = 1;
  // CHECK-LABEL: scenario OnStart
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  // CHECK: note: the access would land in
}
SCENARIO(OnStart) {
  Trio T;
  View V{shifted(T.Own, T.bias())};
  inStruct<<<1, 1>>>(V, Extra ? T.astray() : T.back());
  // The same value is still a pointer of the allocation that it starts.
  inStruct<<<1, 1>>>({T.Other}, 63);
  EXPECT(T.Own.get(5) == 1 && T.Other.get(63) == 1);
}

__global__ void oneBased(int *Data, int Count) {
  Data[Count] = 1;
  // CHECK-LABEL: scenario OneBased
  // CHECK: :[[@LINE-2]]:{{.*}} just past the end of 'Data' [cucheck-out-of-bounds]
  // CHECK: 'Data' points at byte -4 of it
}
__attribute__((noinline)) void launchOneBased(int *Data, int Count) {
  oneBased<<<1, 1>>>(Data, Count);
}
SCENARIO(OneBased) {
  // The pointer is likely to lie in the padding of the first.
  Buffer<int> Before(100), Data(100);
  launchOneBased(Data - 1, 100 + Extra);
}

__global__ void interior(View V, long Index) {
  V.Data[Index] = 1;
  // CHECK-LABEL: scenario Interior
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  // CHECK: note: the access would land in
}
SCENARIO(Interior) {
  Trio T;
  interior<<<1, 1>>>({shifted(T.Other, 8)}, Extra ? T.astray(8) : -8);
}

// The loop is vectorised.
__attribute__((noinline)) void shiftAll(int **__restrict To, int *const *From, long By, int Count) {
  for (int I = 0; I < Count; ++I)
    To[I] = From[I] + By + I;
}
__global__ void inTable(int **Table, const long *Indices) {
  Table[threadIdx.x][Indices[threadIdx.x]] = 1;
  // CHECK-LABEL: scenario Table
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
SCENARIO(Table) {
  Trio T;
  std::vector<int *> Starts(16, T.Own), Biased(16);
  shiftAll(Biased.data(), Starts.data(), T.bias(), Starts.size());
  Buffer<int *> Table(16);
  Buffer<long> Indices(16);
  for (int I = 0; I < 16; ++I) {
    Table.set(I, Biased[I]);
    Indices.set(I, Extra && I == 9 ? T.astray(I) : T.back(I) + I);
  }
  inTable<<<1, 16>>>(Table, Indices);
  EXPECT(T.Own.get(20) == 1);
}

__global__ void asInteger(uintptr_t Address, long Index) {
  reinterpret_cast<int *>(Address)[Index] = 1;
  // CHECK-LABEL: scenario Integers
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
__global__ void subtractBytes(int *Data, uintptr_t Bytes, long Index) {
  reinterpret_cast<int *>(reinterpret_cast<uintptr_t>(Data) - Bytes)[Index] = 2;
}
SCENARIO(Integers) {
  Trio T;
  uintptr_t Address = lowered(reinterpret_cast<uintptr_t>(T.Own.Data), -4 * T.bias(3));
  asInteger<<<1, 1>>>(Address, Extra ? T.astray(3) : T.back(3));
  subtractBytes<<<1, 1>>>(T.Own, -4 * T.bias(7), T.back(7) + 1);
  EXPECT(T.Own.get(5) == 1 && T.Own.get(6) == 2);
}

template <typename Body>
__global__ void apply(Body Run) {
  Run();
}
// A pointer that is computed from a biased one has the same owner.
SCENARIO(TwoSteps) {
  Trio T;
  int *Twice = shifted(shifted(T.Own, T.bias(2)), 9);
  long Index = Extra ? T.astray(11) : T.back(11);
  apply<<<1, 1>>>([=] __device__ { Twice[Index] = 1; });
  // CHECK-LABEL: scenario TwoSteps
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  int Copied = 0;
  cudaMemcpy(&Copied, Twice + T.back(11), sizeof(int), cudaMemcpyDeviceToHost);
  EXPECT(Copied == 1);
}

__global__ void storeShifted(int **To, int *From, long By) { *To = From + By; }
__global__ void storeSum(uintptr_t *To, uintptr_t From, uintptr_t Bytes) { *To = From + Bytes; }
__global__ void shiftStored(int **Table, long By) { Table[1] = Table[0] + By; }
__global__ void useStored(int **Table, long Index) {
  Table[0][Index] = 1;
  // CHECK-LABEL: scenario ByKernel
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
SCENARIO(ByKernel) {
  Trio T;
  Buffer<int *> Table(2);
  storeShifted<<<1, 1>>>(Table, T.Own, T.bias());
  useStored<<<1, 1>>>(Table, Extra ? T.astray() : T.back());
  shiftStored<<<1, 1>>>(Table, 4);
  useStored<<<1, 1>>>(Table + 1, T.back(4) + 1);
  storeSum<<<1, 1>>>(reinterpret_cast<uintptr_t *>(Table + 1),
                     reinterpret_cast<uintptr_t>(T.Own.Data), 4 * T.bias(30));
  useStored<<<1, 1>>>(Table + 1, T.back(30) + 1);
  // By way of the host, too.
  inStruct<<<1, 1>>>({Table.get()}, T.back() + 2);
  inStruct<<<1, 1>>>({shifted(Table.get(), 1)}, T.back(1) + 3);
  EXPECT(T.Own.get(5) && T.Own.get(6) && T.Own.get(7) && T.Own.get(8));
}

__global__ void inGraph(int *Data, long Index) {
  Data[Index] = 1;
  // CHECK-LABEL: scenario Graph
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
SCENARIO(Graph) {
  Trio T;
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  inGraph<<<1, 1, 0, Stream>>>(T.Own + T.bias(), Extra ? T.astray() : T.back());
  cudaStreamEndCapture(Stream, &Graph);
  cudaGraphInstantiate(&Executable, Graph);
  cudaGraphLaunch(Executable, Stream);
  cudaStreamSynchronize(Stream);
  EXPECT(T.Own.get(5) == 1);
}

__global__ void afterFree(View V, long Index) {
  V.Data[Index] = 1;
  // CHECK-LABEL: scenario Freed
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-use-after-free]
}
SCENARIO(Freed) {
  Buffer<int> Own(64);
  View V{shifted(Own, -(1L << 32))};
  if (Extra)
    cudaFree(std::exchange(Own.Data, nullptr));
  afterFree<<<1, 1>>>(V, 1L << 32);
}

__global__ void storeBiased(int **Table, int *Data, long Bias) { *Table = Data + Bias; }
__global__ void pastOwner(int **Table, long Index) {
  Table[0][Index] = 1;
  // CHECK-LABEL: scenario OnFreedBuffer
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  // CHECK: this is element 26
}
// The overrun is of the owner, whatever else the pointer points to.
SCENARIO(OnFreedBuffer) {
  Buffer<int> Own(26), Other(26);
  Buffer<int *> Table(1);
  long Bias = distance(Own, Other);
  cudaFree(std::exchange(Other.Data, nullptr));
  storeBiased<<<1, 1>>>(Table, Own, Bias);
  pastOwner<<<1, 1>>>(Table, 25 + Extra - Bias);
}

__device__ int Bystander[64];
__global__ void fromVariable(int **Table, int *Own, int Index) {
  long Bias = (reinterpret_cast<intptr_t>(Bystander) - reinterpret_cast<intptr_t>(Own)) / 4;
  if (Index < 0)
    *Table = Own + Bias;
  else
    Table[0][Index - Bias] = 1;
  // CHECK-LABEL: scenario OnVariable
  // CHECK: :[[@LINE-2]]:{{.*}} past the end of 'Own' [cucheck-out-of-bounds]
  // CHECK-NOT: Bystander
}
SCENARIO(OnVariable) {
  Buffer<int> Own(26);
  Buffer<int *> Table(1);
  fromVariable<<<1, 1>>>(Table, Own, -1);
  fromVariable<<<1, 1>>>(Table, Own, 25 + Extra);
}

__global__ void stale(View V, long Index) {
  V.Data[Index] = 1;
  // CHECK-LABEL: scenario Stale
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
// The record of a freed owner excuses nothing.
SCENARIO(Stale) {
  Trio T;
  View V{shifted(T.Own, T.bias())};
  cudaFree(std::exchange(T.Own.Data, nullptr));
  Buffer<int> Newer(64);
  stale<<<1, 1>>>(V, Extra ? distance(T.Other, Newer) : 0);
}

__attribute__((alloc_size(2), noinline)) int *cut(int *&Next, size_t Bytes) {
  return std::exchange(Next, Next + Bytes / sizeof(int));
}
// The last slice's pointer is taken back to the start of the second.
SCENARIO(Slices) {
  Buffer<int> Pool(256);
  Buffer<int *> Table(1);
  int *Next = Pool, *Last = nullptr;
  for (int I = 0; I < 4; ++I)
    Last = cut(Next, 256);
  Table.set(0, shifted(Last, -128));
  useStored<<<1, 1>>>(Table, 128);
  inStruct<<<1, 1>>>({Table.get()}, 129);
  EXPECT(Pool.get(192) == 1 && Pool.get(193) == 1);
}

__device__ __noinline__ int sum(int *const *Rows, int First) {
  return Rows[0][First] + Rows[1][First] + Rows[2][First] + Rows[3][-1];
}
__global__ void onVariables(int *Out, int First) {
  __shared__ int Front[8], Back[8];
  int Own[8] = {4, 0, 0, 0, 0, 0, 0, 8};
  Front[0] = 1;
  Back[0] = 2;
  int *Rows[] = {Front - First, Back - First, Own - First, Own + 8};
  *Out = sum(Rows, First);
}
SCENARIO(Variables) {
  Buffer<int> Out(1);
  for (int First = -12; First <= 12; ++First) {
    onVariables<<<1, 1>>>(Out, First);
    EXPECT(Out.get() == 15);
  }
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

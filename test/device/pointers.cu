// Bounds follow a pointer wherever it goes.
//
// RUN: %cucheck -O2  -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck -O0 -g  -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

__device__ __noinline__ int *longer(int *A, int *B, bool First) {
  return First ? A : B;
}
__global__ void returned(int *A, int *B, int Index) {
  longer(A, B, threadIdx.x)[Index] = 1;
  // CHECK-LABEL: scenario Returned
  // CHECK: :[[@LINE-2]]:{{.*}} 'B' [cucheck-out-of-bounds]
}
SCENARIO(Returned) {
  Buffer<int> A(64), B(8);
  returned<<<1, 1>>>(A, B, 7 + Extra);
}

__global__ void rounded(char *Bytes, int Index) {
  auto *Words = reinterpret_cast<int *>(
      (reinterpret_cast<size_t>(Bytes + 1) + 15) & ~size_t{15});
  Words[Index] = 1;
  // CHECK-LABEL: scenario Integer
  // CHECK: :[[@LINE-2]]:{{.*}} 'Bytes' [cucheck-out-of-bounds]
}
SCENARIO(Integer) {
  Buffer<char> Bytes(32);
  rounded<<<1, 1>>>(Bytes, 3 + Extra);
}

__global__ void table(int **Rows, int Index) {
  Rows[threadIdx.x][Index] = 1;
  // CHECK-LABEL: scenario Table
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  // CHECK: note: the access would land in
}
SCENARIO(Table) {
  Buffer<int> A(8), B(8);
  Buffer<int *> Rows(1);
  Rows.set(0, A);
  table<<<1, 1>>>(Rows, Extra ? B.Data - A.Data : 7);
}

struct Span {
  int *Data;
  int Count;
};
__device__ int Counts[5];
__device__ __noinline__ void clear(const Span *Spans, int Extra) {
  // CHECK-LABEL: scenario Stored
  // CHECK: :[[@LINE+1]]:{{.*}} 'Front' [cucheck-shared-out-of-bounds]
  Spans[0].Data[Spans[0].Count - 1 + Extra] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} 'Own' [cucheck-local-out-of-bounds]
  Spans[2].Data[Spans[2].Count - 1 + Extra] = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} 'Counts' [cucheck-out-of-bounds]
  Spans[3].Data[Spans[3].Count - 1 + Extra] = 0;
}
__global__ void stored(int Extra) {
  __shared__ int Front[8], Back[8];
  int Own[4];
  Span Spans[] = {{Front, 8}, {Back, 8}, {Own, 4}, {Counts, 5}};
  clear(Spans + threadIdx.x, Extra);
}
SCENARIO(Stored) { stored<<<1, 1>>>(Extra); }

struct Shape {
  __device__ virtual void mark(int *Flags, int Index) const = 0;
};
struct Dot : Shape {
  __device__ void mark(int *Flags, int) const override { *Flags = 2; }
};
struct Line : Shape {
  __device__ void mark(int *Flags, int Index) const override {
    Flags[Index] = 1;
    // CHECK-LABEL: scenario Virtual
    // CHECK: :[[@LINE-2]]:{{.*}} 'Flags' [cucheck-shared-out-of-bounds]
  }
};
__device__ __noinline__ void draw(const Shape &S, int *Flags, int Index) {
  S.mark(Flags, Index);
}
__global__ void dispatch(int *Out, int Index) {
  __shared__ int Flags[4];
  draw(Dot(), Flags, Index);
  draw(Line(), Flags, Index);
  *Out = Flags[0] + Flags[3];
}
SCENARIO(Virtual) {
  Buffer<int> Out(1);
  dispatch<<<1, 1>>>(Out, 3 + Extra);
  EXPECT(Out.get() == 3);
}

__device__ __noinline__ void descend(const int *Path, int Depth, int *Sum) {
  if (Depth < 0)
    return;
  int Below = 0;
  descend(Path, Depth - 1, &Below);
  *Sum = Below + Path[Depth] + 1;
  // CHECK-LABEL: scenario Recursion
  // CHECK: :[[@LINE-2]]:{{.*}} 'Path' [cucheck-out-of-bounds]
}
__global__ void recurse(const int *Path, int Depth, int *Sum) {
  descend(Path, Depth, Sum);
}
SCENARIO(Recursion) {
  Buffer<int> Path(8), Sum(1);
  recurse<<<1, 1>>>(Path, 7 + Extra, Sum);
  size_t Limit = 0;
  cudaDeviceGetLimit(&Limit, cudaLimitStackSize);
  EXPECT(Sum.get() == 8 && Limit == 1024);
}

struct Wide {
  int Parts[16];
};
__device__ __noinline__ int part(Wide W, int I) { return W.Parts[I]; }
__global__ void byValue(const Wide *All, int *Out, int Index) {
  *Out = part(All[Index], Index);
  // CHECK-LABEL: scenario ByValue
  // CHECK: :[[@LINE-2]]:{{.*}} read of 64 bytes just past the end of 'All' [cucheck-out-of-bounds]
}
SCENARIO(ByValue) {
  Buffer<Wide> All(2);
  Buffer<int> Out(1);
  byValue<<<1, 1>>>(All, Out, 1 + Extra);
}

// The optimiser would take it that the pointer cannot be null.
__global__ void unset(int *Out, bool Set) {
  int *Target = nullptr;
  if (Set)
    Target = Out;
  *Target = 1;
  // CHECK-LABEL: scenario Unset
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-null-dereference]
}
SCENARIO(Unset) {
  Buffer<int> Out(1);
  unset<<<1, 1>>>(Out, !Extra);
}

// A guarded reference, an atomic on the word around the last bytes, and
// integers that lead from one array to another.
__device__ int ifWithin(const int &Value, bool Within) { return Within ? Value : 0; }
__global__ void idioms(const int *In, unsigned char *Bytes, int *Out, int Stage) {
  __shared__ int Front[3], Back[3];
  int I = threadIdx.x;
  auto Byte = reinterpret_cast<size_t>(Bytes + I);
  atomicAdd(reinterpret_cast<unsigned *>(Byte & ~size_t{3}), 1U << 8 * (Byte & 3));
  auto Start = reinterpret_cast<size_t>(Front);
  size_t Distance = reinterpret_cast<size_t>(Back) - Start;
  reinterpret_cast<int *>(Start + Stage * Distance)[I] = 5;
  Out[I] = ifWithin(In[I], I < 2 * Stage) + Back[I];
}
SCENARIO(Idioms) {
  Buffer<int> In(2), Out(3);
  Buffer<unsigned char> Bytes(3);
  idioms<<<1, 3>>>(In, Bytes, Out, 1);
  EXPECT(Bytes.get(2) == 1 && Out.get(2) == 5);
  // CHECK-LABEL: scenario Idioms
}

// Pointers may rest outside their variables.
__device__ __noinline__ int ends(int *const *Ends) {
  return Ends[0][-1] + Ends[1][-1] + Ends[2][1] + Ends[3][1] + Ends[4][-1];
}
__global__ void outside(int *Out) {
  __shared__ int S[4], T[4];
  int A[4] = {1, 2, 3, 4}, B[4] = {5, 6, 7, 8};
  S[3] = T[0] = 10;
  int *Ends[] = {A + 4, B + 4, B - 1, T - 1, S + 4};
  *Out = ends(Ends);
}
SCENARIO(Outside) {
  Buffer<int> Out(1);
  outside<<<1, 1>>>(Out);
  EXPECT(Out.get() == 37);
  // CHECK-LABEL: scenario Outside
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

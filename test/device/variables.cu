// Each local and shared variable has bounds of its own, and so has each array member.
//
// RUN: %cucheck -O2  -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck -O0 -g  -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %fails %t.O2 Unrolled | FileCheck %s --check-prefix=HALT --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

// The optimiser would unroll this loop and drop its last store.
template <int Count>
__global__ void unrolled(int *Out) {
  int Tile[4];
  for (int I = 0; I < Count; ++I)
    Tile[I] = I + threadIdx.x;
  // CHECK-LABEL: scenario Unrolled
  // CHECK: :[[@LINE-2]]:{{.*}} write of 4 bytes just past the end of 'Tile' [cucheck-local-out-of-bounds]
  // CHECK: 'Tile' holds 4 ints (16 bytes); this is element 4
  // HALT: :[[@LINE-4]]:{{.*}} [cucheck-local-out-of-bounds]
  *Out = Tile[0] + Tile[3];
}
SCENARIO(Unrolled) {
  Buffer<int> Out(1);
  (Extra ? unrolled<5> : unrolled<4>)<<<1, 1>>>(Out);
  EXPECT(Out.get() == 3);
}

__device__ int total(const int *Values, int Count) {
  int Sum = 0;
  for (const int *P = Values; Count--; ++P)
    Sum += *P;
  // CHECK-LABEL: scenario Helper
  // CHECK: :[[@LINE-2]]:{{.*}} read {{.*}} 'Three' [cucheck-local-out-of-bounds]
  return Sum;
}
template <int Count>
__global__ void helper(int *Out) {
  int Three[3] = {1, 2, int(threadIdx.x)};
  // CHECK: :[[@LINE+1]]:{{.*}} note: in 'total', called from here
  *Out = total(Three, Count);
}
SCENARIO(Helper) {
  Buffer<int> Out(1);
  (Extra ? helper<4> : helper<3>)<<<1, 1>>>(Out);
  EXPECT(Out.get() == 3);
}

__global__ void neverRead(int Shift) {
  __shared__ int Unread[32];
  Unread[threadIdx.x + Shift] = 1;
  // CHECK-LABEL: scenario NeverRead
  // CHECK: :[[@LINE-2]]:{{.*}} 'Unread' [cucheck-shared-out-of-bounds]
  // CHECK: thread (31,0,0)
}
SCENARIO(NeverRead) { neverRead<<<1, 32>>>(Extra); }

__global__ void dynamic(float *Out) {
  extern __shared__ float Staged[];
  Staged[threadIdx.x] = threadIdx.x;
  // CHECK-LABEL: scenario Dynamic
  // CHECK: :[[@LINE-2]]:{{.*}} 'Staged' [cucheck-shared-out-of-bounds]
  // CHECK: hint: the third value in <<<blocks, threads, bytes>>>
  __syncthreads();
  *Out = Staged[5];
}
SCENARIO(Dynamic) {
  Buffer<float> Out(1);
  dynamic<<<1, 32, (32 - Extra) * sizeof(float)>>>(Out);
  EXPECT(Out.get() == 5);
}

struct Record {
  int Id;
  int Samples[4];
  int Gain;

  __device__ int &at(int I) { return Samples[I]; }
};

__global__ void member(Record *R, int Count) {
  for (int I = 0; I < Count; ++I)
    R->at(I) = 7;
  // CHECK-LABEL: scenario Member
  // CHECK: :[[@LINE-2]]:{{.*}} just past the end of 'Record::Samples' [cucheck-out-of-bounds]
  // CHECK: the next member is 0
}
SCENARIO(Member) {
  Buffer<Record> R(1);
  member<<<1, 1>>>(R, 4 + Extra);
  Record Result = R.get();
  printf("the next member is %d\n", Result.Gain);
  EXPECT(Result.Samples[3] == 7);
}

__device__ __noinline__ void fill(int *To, int Count) {
  for (int I = 0; I < Count; ++I)
    To[I] = I;
  // CHECK-LABEL: scenario MemberInCall
  // CHECK: :[[@LINE-2]]:{{.*}} 'Record::Samples' [cucheck-shared-out-of-bounds]
}
__global__ void memberInCall(int *Out, int Count) {
  __shared__ Record Both[2];
  fill(Both[threadIdx.x].Samples, Count);
  *Out = Both[0].Samples[3];
}
SCENARIO(MemberInCall) {
  Buffer<int> Out(1);
  memberInCall<<<1, 1>>>(Out, 4 + Extra);
  EXPECT(Out.get() == 3);
}

__device__ __noinline__ void set(int *Samples, int Index) {
  Samples[Index] = 1;
  // CHECK-LABEL: scenario ChosenMemberInCall
  // CHECK: :[[@LINE-2]]:{{.*}} 'Record::Samples' [cucheck-out-of-bounds]
}
__device__ __noinline__ int gainOf(const Record *R) { return R->Gain; }
__global__ void chosenMemberInCall(Record *R, int *Other, int Turns, int Index) {
  for (int I = 0; I < Turns; ++I)
    set(I % 2 ? +R->Samples : Other, I % 2 ? Index : 7);
  auto *Start = reinterpret_cast<char *>(R->Samples) - offsetof(Record, Samples);
  *Other = gainOf(reinterpret_cast<Record *>(Start));
}
SCENARIO(ChosenMemberInCall) {
  Buffer<Record> R(1);
  Buffer<int> Other(8);
  chosenMemberInCall<<<1, 1>>>(R, Other, 2, 3 + Extra);
  EXPECT(R.get().Samples[3] == 1 && Other.get(7) == 1);
}

__global__ void memberOfParameter(Record R, int *Out, int Index) {
  *Out = R.Samples[Index];
  // CHECK-LABEL: scenario MemberOfParameter
  // CHECK: :[[@LINE-2]]:{{.*}} just before the start of 'Record::Samples' [cucheck-local-out-of-bounds]
}
SCENARIO(MemberOfParameter) {
  Buffer<int> Out(1);
  memberOfParameter<<<1, 1>>>({1, {2, 3, 4, 5}, 6}, Out, -Extra);
  EXPECT(Out.get() == 2);
}

struct Halves {
  int Low[4], High[4], After;
};
__global__ void chosen(Halves *H, int *Out, int Extra) {
  int Short[2] = {1, 2}, Long[3] = {3, 4, 5};
  *Out = (Extra ? Short : Long)[2];
  // CHECK-LABEL: scenario Chosen
  // CHECK: :[[@LINE-2]]:{{.*}} 'Short' [cucheck-local-out-of-bounds]
  (threadIdx.x ? H->High : H->Low)[3 + Extra] = 1;
  // CHECK: :[[@LINE-1]]:{{.*}} 'Halves::Low' [cucheck-out-of-bounds]
}
SCENARIO(Chosen) {
  Buffer<Halves> H(1);
  Buffer<int> Out(1);
  chosen<<<1, 1>>>(H, Out, Extra);
  EXPECT(Out.get() == 5);
}

// None of these is a bug.
struct Packet {
  int Length;
  int Data[1];
};
struct alignas(16) Grid {
  float Position[3];
  float Mass;
  int Cells[2][3];
  int After;
};
struct Triple {
  float Parts[3];
};
__global__ void flat(Triple *All, Record *R, int Count) {
  float *Numbers = All[0].Parts;
  for (int I = 0; I < Count; ++I)
    Numbers[I] = I;
  char *Inside = reinterpret_cast<char *>(R->Samples);
  reinterpret_cast<Record *>(Inside - offsetof(Record, Samples))->Gain = 1;
}
__global__ void honest(Packet *P, Grid *G, int Count) {
  for (int I = 0; I < Count; ++I) {
    P->Data[I] = I;
    (&G->Cells[0][0])[I] = I;
  }
  G->Mass = 2;
  G[1] = G[0];
  float4 Body = *reinterpret_cast<float4 *>(G[1].Position);
  G->After = Body.w;
  memset(&G[1], 0, sizeof(Grid));
}
SCENARIO(Honest) {
  Buffer<Packet> P(4);
  Buffer<Grid> G(2);
  Buffer<Triple> All(2);
  Buffer<Record> R(1);
  flat<<<1, 1>>>(All, R, 6);
  honest<<<1, 1>>>(P, G, 6);
  EXPECT(G.get().After == 2 && G.get().Cells[1][2] == 5);
  // CHECK-LABEL: scenario Honest
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

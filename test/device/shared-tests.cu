// One test for a loop, or for neighbouring accesses, lets correct code through, and no
// bug. The numbers are loaded, so that no proof at launch can stand in for the tests.
//
// RUN: %cucheck -O2 -Xarch_host -O0 -fverify-intermediate-code %s -o %t
// RUN: %silent %t
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

struct Walk {
  int First, Step, Trips, Limit;
};

/// Runs \p Kernel on 64 zeros, and gives its result.
int run(void (*Kernel)(const char *, const Walk *, int *), Walk Numbers) {
  Buffer<char> Data(64);
  Buffer<Walk> W(1);
  Buffer<int> Out(1);
  W.set(0, Numbers);
  Kernel<<<1, 1>>>(Data, W, Out);
  return Out.get();
}

// The first and the last index are both 0; those between them are not.
__global__ void wrap(const char *Data, const Walk *W, int *Out) {
  int Sum = 0;
  unsigned Index = W->First;
  for (int I = 0; I < W->Trips; ++I, Index += W->Step)
    Sum += Data[Index] + 1;
  // CHECK-LABEL: scenario Wrapping
  // CHECK: :[[@LINE-2]]:{{.*}} past the end of 'Data' [cucheck-out-of-bounds]
  *Out = Sum;
}
SCENARIO(Wrapping) {
  int Sum = run(wrap, {0, Extra ? 1 << 30 : 1, 33});
  EXPECT(Sum == 33);
}

__global__ void down(const char *Data, const Walk *W, int *Out) {
  int Sum = 0;
  for (int I = 0; I < W->Trips; ++I)
    Sum += Data[W->First - I * W->Step] + 1;
  // CHECK-LABEL: scenario NegativeStride
  // CHECK: :[[@LINE-2]]:{{.*}} just before the start of 'Data' [cucheck-out-of-bounds]
  *Out = Sum;
}
SCENARIO(NegativeStride) {
  int Sum = run(down, {63 - Extra, 1, 64});
  EXPECT(Sum == 64);
}

__global__ void guarded(const char *Data, const Walk *W, int *Out) {
  int Sum = 0;
  for (int I = 0, Limit = W->Limit; I < W->Trips; ++I)
    if (I < Limit)
      Sum += Data[I] + 1;
  // CHECK-LABEL: scenario Guarded
  // CHECK: :[[@LINE-2]]:{{.*}} just past the end of 'Data' [cucheck-out-of-bounds]
  *Out = Sum;
}
SCENARIO(Guarded) {
  int Sum = run(guarded, {0, 1, 1000, 64 + Extra});
  EXPECT(Sum == 64);
}

__global__ void leaves(const char *Data, const Walk *W, int *Out) {
  int Sum = 0;
  for (int I = 0, Trips = W->Trips, Limit = W->Limit; I < Trips && Sum < Limit; ++I)
    Sum += Data[I] + 1;
  // CHECK-LABEL: scenario EarlyExit
  // CHECK: :[[@LINE-2]]:{{.*}} just past the end of 'Data' [cucheck-out-of-bounds]
  *Out = Sum;
}
SCENARIO(EarlyExit) {
  int Sum = run(leaves, {0, 1, 1000, 64 + Extra});
  EXPECT(Sum == 64);
}

__global__ void skips(const char *Data, const Walk *W, int *Out) {
  int Sum = 0;
  for (int I = 0; I < W->Trips; ++I)
    Sum += Data[W->First + I] + 1;
  // CHECK-LABEL: scenario NoTrips
  // CHECK: :[[@LINE-2]]:{{.*}} past the end of 'Data' [cucheck-out-of-bounds]
  *Out = Sum;
}
SCENARIO(NoTrips) {
  int Sum = run(skips, {1000, 1, Extra});
  EXPECT(Sum == 0);
}

// If the index wraps around, the two are no neighbours.
__global__ void pair(const char *Data, const Walk *W, int *Out) {
  unsigned Index = W->First;
  int Later = Data[Index + 1];
  *Out = Later + Data[Index];
  // CHECK-LABEL: scenario WrappingNeighbours
  // CHECK: :[[@LINE-2]]:{{.*}} past the end of 'Data' [cucheck-out-of-bounds]
}
SCENARIO(WrappingNeighbours) { run(pair, {Extra ? -1 : 62}); }

__global__ void halo(const char *Data, const Walk *W, int *Out) {
  int Index = W->First;
  *Out = Data[Index];
  if (Index > W->Limit)
    *Out += Data[Index - 1];
  // CHECK-LABEL: scenario GuardedNeighbour
  // CHECK: :[[@LINE-2]]:{{.*}} just before the start of 'Data' [cucheck-out-of-bounds]
}
SCENARIO(GuardedNeighbour) { run(halo, {0, 0, 0, -Extra}); }

// The index is tested in 32 bits, where its offset in bytes would wrap around to 0.
__global__ void narrow(const char *, const Walk *W, int *) {
  __shared__ volatile int Bins[16];
  Bins[W->First] = 1;
  // CHECK-LABEL: scenario NarrowIndex
  // CHECK: :[[@LINE-2]]:{{.*}} 'Bins' [cucheck-shared-out-of-bounds]
  Bins[W->Step] = 2;
  // CHECK: :[[@LINE-1]]:{{.*}} just before the start of 'Bins' [cucheck-shared-out-of-bounds]
}
SCENARIO(NarrowIndex) { run(narrow, {Extra ? 1 << 30 : 15, -Extra}); }

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

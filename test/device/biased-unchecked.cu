// Code that cucheck did not compile may bias any pointer, so an access within
// another live allocation is let go. One that reaches none is still an error.
//
// RUN: %clang -O2 -c %S/Inputs/shift.cpp -o %t.o
// RUN: %cucheck -O2 %s %t.o -o %t
// RUN: %silent %t
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"
#include "Inputs/Shift.h"

__global__ void direct(int *Data, long Index) {
  Data[Index] = 1;
  // CHECK-LABEL: scenario Direct
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}
SCENARIO(Direct) {
  Buffer<int> Own(64), Other(64);
  for (int At : {0, 7}) {
    long Bias = distance(Own, Other) + At;
    direct<<<1, 1>>>(shifted(Own, Bias), 63 + Extra - Bias);
  }
  EXPECT(Own.get(63) == 1);
}

__global__ void gather(int *Data, int **Table, const long *Index) {
  Data[*Index] = 1;
  // CHECK-LABEL: scenario Loaded
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
  Table[0][*Index - 1] = 2;
}
SCENARIO(Loaded) {
  Buffer<int> Own(64), Other(64);
  Buffer<int *> Table(1);
  Buffer<long> Index(1);
  long Bias = distance(Own, Other);
  int *Biased = shifted(Own, Bias);
  Table.set(0, Biased);
  Index.set(0, 63 + Extra - Bias);
  gather<<<1, 1>>>(Biased, Table, Index);
  int Copied = 0;
  cudaMemcpy(&Copied, Biased + (62 - Bias), sizeof(int), cudaMemcpyDeviceToHost);
  EXPECT(Own.get(63) == 1 && Copied == 2);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

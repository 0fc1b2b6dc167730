// A local may be initialised with the addresses of shared variables, which no
// constant in a GPU's memory can hold.
//
// RUN: %gpu_cucheck -G -c %s -o %t.o
// RUN: %gpu_cucheck -O0 --cucheck=none -c %s -o %t.o
// RUN: %gpu_cucheck -O2 --cucheck=none -c %s -o %t.o
// RUN: %cucheck -O0 -g -fverify-intermediate-code %s -o %t
// RUN: %silent %t
// RUN: %fails %t bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

struct Stage {
  int Count;
  int *Rows[2];
};

__global__ void tables(int *Out, int Which, int Index) {
  __shared__ int Front[4], Back[4];
  extern __shared__ int Dynamic[];
  int *Plain[] = {Front, Back};
  int *const Fixed[] = {Front + 1, &Back[1]};
  Stage Nested[] = {{1, {Front, nullptr}}, {2, {Dynamic, Back + 2}}};
  int *Sparse[16] = {nullptr, Back};
  Plain[Which][Index] = 1;
  // CHECK: :[[@LINE-1]]:{{.*}} 'Back' [cucheck-shared-out-of-bounds]
  *Fixed[Which] = 2;
  *Nested[Which].Rows[Which] = 4;
  *Nested[Which].Rows[0] = 8;
  *Sparse[Which] = 16;
  for (int *Each : {Back, Back + 1, Back + 2, Back + 3, Dynamic})
    *Out += *Each;
}
SCENARIO(Tables) {
  Buffer<int> Out(1);
  tables<<<1, 1, 4>>>(Out, 1, 3 + Extra);
  EXPECT(Out.get() == 31);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

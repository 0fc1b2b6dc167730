// Of the accesses that share a test, the report names the one at fault, and its
// object. So it does in a kernel with so many tests that they share their bounds.
//
// RUN: %cucheck -O2 -Xarch_host -O0 -fverify-intermediate-code %s -o %t
// RUN: env CUCHECK_OPTIONS=verbosity=1 %silent %t | FileCheck %s --check-prefix=FAST
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t bugs | FileCheck %s --check-prefixes=LAST,VARIABLE,ODD,LARGE,MANY --implicit-check-not='[cucheck-'
// RUN: %fails %t Last | FileCheck %s --check-prefix=LAST --implicit-check-not='[cucheck-'
// RUN: %fails %t Variable | FileCheck %s --check-prefix=VARIABLE --implicit-check-not='[cucheck-'
// RUN: %fails %t Odd | FileCheck %s --check-prefix=ODD --implicit-check-not='[cucheck-'
// RUN: %fails %t Large | FileCheck %s --check-prefix=LARGE --implicit-check-not='[cucheck-'
// RUN: %fails %t Many | FileCheck %s --check-prefix=MANY --implicit-check-not='[cucheck-'

// FAST-COUNT-4: runs with its proof

#include "../Inputs/Scenarios.h"

__global__ void three(int *Out, const int *Short, const int *Long, const int *Index) {
  int At = *Index;
  int Sum = Long[At + 4] + 1;
  Sum += Short[At];
  Sum += Short[At + 1];
  // LAST: :[[@LINE-1]]:{{.*}} just past the end of 'Short' [cucheck-out-of-bounds]
  // LAST: this is element 8
  *Out = Sum;
}
SCENARIO(Last) {
  Buffer<int> Out(1), Short(8), Long(16), Index(1);
  Index.set(0, 6 + Extra);
  three<<<1, 1>>>(Out, Short, Long, Index);
  EXPECT(Out.get() == 1);
}

__device__ int Wide[12] = {1}, Narrow[5] = {0, 0, 0, 0, 2};
__global__ void tables(int *Out, const int *Index) {
  int At = *Index;
  int Sum = Wide[At];
  Sum += Narrow[At];
  // VARIABLE: :[[@LINE-1]]:{{.*}} just past the end of 'Narrow' [cucheck-out-of-bounds]
  // VARIABLE: holds 5 ints (20 bytes); this is element 5
  *Out = Sum;
}
SCENARIO(Variable) {
  Buffer<int> Out(1), Index(1);
  Index.set(0, 4 + Extra);
  tables<<<1, 1>>>(Out, Index);
  EXPECT(Out.get() == 2);
}

__global__ void unpack(int *Out, const char *Bytes, const int *Index) {
  int At = *Index;
  int Sum = Bytes[At] + 3;
  Sum += *reinterpret_cast<const int *>(Bytes + At + 4);
  // ODD: :[[@LINE-1]]:{{.*}} [cucheck-misaligned]
  Sum += Bytes[At + 8];
  *Out = Sum;
}
SCENARIO(Odd) {
  Buffer<int> Out(1), Index(1);
  Buffer<char> Bytes(32);
  Index.set(0, 4 + Extra);
  unpack<<<1, 1>>>(Out, Bytes, Index);
  EXPECT(Out.get() == 3);
}

__global__ void clear(char *Bytes, const int *Index) {
  char *Start = Bytes + *Index;
  Start[0] = 1;
  __builtin_memset(Start + 16, 0, 1 << 16);
  // LARGE: :[[@LINE-1]]:{{.*}} write of 65536 bytes {{.*}} [cucheck-out-of-bounds]
}
SCENARIO(Large) {
  Buffer<char> Bytes(16 + (1 << 16));
  Buffer<int> Index(1);
  Index.set(0, Extra);
  clear<<<1, 1>>>(Bytes, Index);
  EXPECT(Bytes.get() == 1);
}

__global__ void chase(int *Out, const int *Even, const int *Odd) {
  int At = 0;
#pragma unroll
  for (int Step = 0; Step < 20; ++Step) {
    At = Even[At];
    At = Odd[At];
    // MANY: :[[@LINE-1]]:{{.*}} just past the end of 'Odd' [cucheck-out-of-bounds]
    // MANY: holds 21 ints (84 bytes); this is element 21
  }
  *Out = At;
}
SCENARIO(Many) {
  Buffer<int> Out(1), Even(20), Odd(21);
  for (int I = 0; I < 20; ++I) {
    Even.set(I, I + 1 + (I == 19 ? Extra : 0));
    Odd.set(I + 1, I + 1);
  }
  chase<<<1, 1>>>(Out, Even, Odd);
  EXPECT(Out.get() == 20);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

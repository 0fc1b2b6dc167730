// Only the instructions of inline PTX count, and never its comments or its names.
//
// RUN: %cucheck --cucheck=all -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %go_on %fails %t.O2 bugs | %one_per_race | %only_these
// RUN: %silent %t.O0
// RUN: %go_on %fails %t.O0 bugs | %one_per_race | %only_these

#include "../Inputs/Scenarios.h"

/// Thread 1 reads what thread 0 writes, after both have run the PTX.
#define PASS_ON(Name, Ptx)                             \
  __global__ void kernel##Name(int *Out, bool Waits) { \
    __shared__ int Value;                              \
    if (threadIdx.x == 0)                              \
      Value = 7;                                       \
    asm volatile(Ptx);                                 \
    if (Waits)                                         \
      __syncthreads();                                 \
    if (threadIdx.x == 1)                              \
      *Out = Value;                                    \
  }                                                    \
  SCENARIO(Name) {                                     \
    Buffer<int> Out(1);                                \
    kernel##Name<<<1, 2>>>(Out, !Extra);               \
    EXPECT(Out.get() == 7);                            \
  }

// CHECK-LABEL: scenario SaysExit
// CHECK: 'Value' races with {{.*}} [cucheck-shared-race]
PASS_ON(SaysExit, "// no early exit")
// CHECK-LABEL: scenario SaysMma
// CHECK: 'Value' races with {{.*}} [cucheck-shared-race]
PASS_ON(SaysMma, "// gamma")
// CHECK-LABEL: scenario SaysBarrier
// CHECK: 'Value' races with {{.*}} [cucheck-shared-race]
PASS_ON(SaysBarrier, "/* bar.sync 1; mbarrier.init [x]; */")
// CHECK-LABEL: scenario NamesRegisters
// CHECK: 'Value' races with {{.*}} [cucheck-shared-race]
PASS_ON(NamesRegisters, "{ .reg .b32 exit_code, select; mov.b32 select, 0; }")

__global__ void store(int *Out, int Index) {
  // CHECK-LABEL: scenario SaysReturn
  // CHECK: assembly.cu:[[@LINE+1]]:{{.*}} write of 4 bytes {{.*}} [cucheck-out-of-bounds]
  asm volatile("st.global.b32 [%0], 5; // store, returns nothing" ::"l"(Out + Index));
}
SCENARIO(SaysReturn) {
  Buffer<int> Out(4);
  store<<<1, 1>>>(Out, 3 + Extra);
  EXPECT(Out.get(3) == 5);
}

__global__ void storeByName(int *Out, int Index) {
  // CHECK-LABEL: scenario NamesBranch
  // CHECK: assembly.cu:[[@LINE+1]]:{{.*}} write of 4 bytes {{.*}} [cucheck-out-of-bounds]
  asm volatile("{ .reg .b32 zebra; /* [%1] */ mov.b32 zebra, 5; st.b32 [%0], zebra; }" ::"l"(Out + Index), "r"(Index));
}
SCENARIO(NamesBranch) {
  Buffer<int> Out(4);
  storeByName<<<1, 1>>>(Out, 3 + Extra);
  EXPECT(Out.get(3) == 5);
}

__global__ void leaveEarly(int *Out, bool Waits) {
  __shared__ int Value;
  if (threadIdx.x >= 2)
    asm volatile("exit;");
  if (threadIdx.x == 0)
    Value = 7;
  if (Waits)
    asm volatile("bar.sync 0; // all that are left");
  // CHECK-LABEL: scenario ReallyExits
  // CHECK: 'Value' races with {{.*}} [cucheck-shared-race]
  if (threadIdx.x == 1)
    *Out = Value;
}
SCENARIO(ReallyExits) {
  Buffer<int> Out(1);
  leaveEarly<<<1, 64>>>(Out, !Extra);
  EXPECT(Out.get() == 7);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

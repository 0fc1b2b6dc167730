// Arithmetic with offsetof leads from an array member to the rest of its struct.
// The pointer is then held to the object that the struct is in.
//
// RUN: %cucheck -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

#include <cstddef>
#include <cstdint>

struct Item {
  int Front[2];
  int Key;
  int Links[3];
  char Name[8];
  int Tail;
};

#define OWNER_OF(Pointer, Member) ((Item *)((char *)(Pointer) - offsetof(Item, Member)))

__device__ Item *byMacro(int *Link, int Slot) { return OWNER_OF(Link - Slot, Links); }
__device__ Item *byName(char *Letter, int At) { return OWNER_OF(Letter - At, Name); }
__device__ Item *byFirst(int *Front, int Slot) { return reinterpret_cast<Item *>(Front - Slot); }
__device__ Item *byDistance(int *Link, size_t Distance) {
  auto *Bytes = reinterpret_cast<unsigned char *>(Link);
  Bytes -= Distance;
  return reinterpret_cast<Item *>(Bytes);
}
__device__ int *tailOf(int *Link, int Slot) {
  constexpr size_t Ahead = offsetof(Item, Tail) - offsetof(Item, Links);
  return reinterpret_cast<int *>(reinterpret_cast<char *>(Link - Slot) + Ahead);
}
__device__ __noinline__ int keyInCall(int *Link, int Slot) {
  return OWNER_OF(Link - Slot, Links)->Key;
}
__device__ __noinline__ int keyByInteger(int *Link, size_t Distance) {
  return reinterpret_cast<Item *>(reinterpret_cast<uintptr_t>(Link) - Distance)->Key;
}

__device__ int allWays(Item &I, int Slot) {
  size_t Distance = 4 * (3 + Slot);
  return byMacro(&I.Links[Slot], Slot)->Key + byName(&I.Name[Slot], Slot)->Key +
         byFirst(&I.Front[Slot], Slot)->Key + byDistance(&I.Links[Slot], Distance)->Key +
         keyInCall(&I.Links[Slot], Slot) + keyByInteger(&I.Links[Slot], Distance) +
         *tailOf(&I.Links[Slot], Slot);
}
__global__ void everywhere(Item *Global, int *Out, int Slot) {
  __shared__ Item Shared;
  Item Local{{}, 1, {}, {}, 10};
  *Global = Shared = Local;
  *Out = allWays(*Global, Slot) + allWays(Shared, Slot) + allWays(Local, Slot);
}
SCENARIO(Everywhere) {
  Buffer<Item> Items(1);
  Buffer<int> Out(1);
  everywhere<<<1, 1>>>(Items, Out, 1);
  EXPECT(Out.get() == 48);
}

__global__ void stillChecked(Item *Items, int Slot, int Extra) {
  Item *Owner = byMacro(&Items->Links[Slot], Slot);
  // CHECK-LABEL: scenario StillChecked
  // CHECK: :[[@LINE+1]]:{{.*}} past the end of 'Items' [cucheck-out-of-bounds]
  Owner[Extra].Key = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} past the end of 'Item::Links' [cucheck-out-of-bounds]
  Owner->Links[2 + Extra] = 2;
  // CHECK: :[[@LINE+1]]:{{.*}} before the start of 'Item::Name' [cucheck-out-of-bounds]
  *(&Items->Name[Slot] - 1 - Extra) = 3;
}
SCENARIO(StillChecked) {
  Buffer<Item> Items(1);
  stillChecked<<<1, 1>>>(Items, 1, Extra);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

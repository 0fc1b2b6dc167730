// Signed overflow and wrapped indices are found; hashes and generators are legal.
//
// RUN: %cucheck --cucheck=undefined -std=c++17 -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -std=c++17 -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %silent %t.O0
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O2 bugs | FileCheck %s --implicit-check-not='[cucheck-'
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t.O0 bugs | FileCheck %s --implicit-check-not='[cucheck-'

#include "../Inputs/Scenarios.h"

#include <climits>

template <typename T>
__global__ void operations(T *Out, T Max, T Step) {
  // CHECK-LABEL: scenario Signed
  // CHECK-DAG: overflow.cu:[[@LINE+5]]:26: error: signed overflow: 2147483647 + 1 does not fit in an int [cucheck-integer-overflow]
  // CHECK-DAG: overflow.cu:[[@LINE+5]]:30: error: signed overflow: -2147483648 - 1 does not fit in an int [cucheck-integer-overflow]
  // CHECK-DAG: overflow.cu:[[@LINE+5]]:26: error: signed overflow: 2147483647 * 2 does not fit in an int [cucheck-integer-overflow]
  // CHECK-DAG: hint: use long long
  // clang-format off
  Out[0] =           Max + Step;
  Out[1] =        (-Max - 1) - Step;
  Out[2] =           Max * (1 + Step);
  // clang-format on
}
SCENARIO(Signed) {
  Buffer<int> Out(3);
  operations<int><<<1, 1>>>(Out, INT_MAX, Extra);
  EXPECT(Out.get(2) == INT_MAX);
}

__global__ void sumAll(long long *Out, long long Step, int Count) {
  long long Sum = 0;
  // CHECK-LABEL: scenario InLoop
  // CHECK: overflow.cu:[[@LINE+2]]:9: error: signed overflow: 6917529027641081856 + 2305843009213693952 does not fit in 64 bits [cucheck-integer-overflow]
  for (int I = 0; I < Count; ++I)
    Sum += Step;
  *Out = Sum;
}
SCENARIO(InLoop) {
  Buffer<long long> Out(1);
  sumAll<<<1, 1>>>(Out, 1LL << 61, 3 + Extra);
  EXPECT(Out.get() == 3LL << 61);
}

__global__ void rowOf(char *Table, int Row, int Width, int Skips) {
  // CHECK-LABEL: scenario Index
  // CHECK: overflow.cu:[[@LINE+2]]:27: error: signed overflow: 65536 * 65536 does not fit in an int [cucheck-integer-overflow]
  // CHECK: hint: this index is computed as an int; cast one operand to long long
  char *Cell = &Table[Row * Width];
  if (!Skips)
    *Cell = 1;
}
SCENARIO(Index) {
  Buffer<char> Table(8);
  rowOf<<<1, 1>>>(Table, Extra << 16, 1 << 16, Extra);
  EXPECT(Table.get() == 1);
}

__global__ void pageOf(char *Pages, unsigned Page, unsigned Bytes, int Skips) {
  // CHECK-LABEL: scenario Unsigned
  // CHECK: overflow.cu:[[@LINE+2]]:20: error: 4096 * 1048576 wraps around in 32 bits, and is then used in an index [cucheck-integer-overflow]
  // CHECK: hint: the product is computed as an unsigned int; cast one factor to size_t
  size_t At = Page * Bytes + threadIdx.x;
  if (!Skips)
    Pages[At] = 1;
}
SCENARIO(Unsigned) {
  Buffer<char> Pages(8);
  pageOf<<<1, 1>>>(Pages, 4096, 1 << 20, !Extra);
  EXPECT(Pages.get() == 0);
}

__global__ void offsetOf(long long *Out, int Row) {
  // CHECK-LABEL: scenario OddSize
  // CHECK: overflow.cu:[[@LINE+1]]:14: error: signed overflow: 50000 * 50257 does not fit in an int [cucheck-integer-overflow]
  *Out = Row * 50257;
}
SCENARIO(OddSize) {
  Buffer<long long> Out(1);
  offsetOf<<<1, 1>>>(Out, Extra ? 50000 : 2);
  EXPECT(Out.get() == 100514);
}

__global__ void legal(int *Out, int Seed, unsigned Width) {
  int Java = Seed, Bernstein = Seed, State = Seed, Rolling = 17;
  for (int I = 0; I < 40; ++I) {
    Java *= 31;
    Java += I;
    Rolling = Rolling * int(Width) + I;
    Bernstein = (Bernstein << 5) + Bernstein + I;
    State = State * 1103515245 + 12345;
  }
  Out[1] = Rolling;
  Out[1] = (1 << (Width + 27) % 32) - 1;
  int Cell = Seed * 73856093 ^ Java * 19349663;
  Out[1] = Java ^ Bernstein ^ State ^ (Seed * Seed & 0xffff);
  Out[2 + (Seed * 2654435761U >> 31)] = Cell + Seed;
  Out[2 + Seed * 2654435761U % 2] = Seed < 1000 ? Seed * Seed : 0;
  Out[(threadIdx.x - 1) * Width + Width] = 5;
}
// CHECK-LABEL: scenario Legal
SCENARIO(Legal) {
  Buffer<int> Out(4);
  legal<<<1, 1>>>(Out, INT_MAX - 5, 100);
  EXPECT(Out.get() == 5);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

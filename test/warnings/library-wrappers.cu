// A library's wrapper may raise the limit on shared memory, or register host memory.
// RUN: %cucheck -fsyntax-only --cuda-host-only -Xclang -verify %s
// expected-no-diagnostics

#include "Inputs/wrappers.h"

__global__ void set(int *Out) { *Out = 1; }

int main() {
  int Value = 0;
  allowSharedBytes((const void *)set, 64 * 1024);
  pin(&Value, sizeof(Value));
  set<<<1, 1, 64 * 1024>>>(&Value);
}

// Slices count when g++ compiled the pool, and when it allocated the memory.
//
// RUN: g++ -g -O2 -Wall -Wextra -Werror -c -I%libdir/../include -isystem %cuda_include \
// RUN:   %S/Inputs/plain-pool.cpp -o %t.o
// RUN: %cucheck %s %t.o -o %t
// RUN: %silent %t 100
// RUN: env CUCHECK_OPTIONS=halt_on_error=0 %fails %t 101 \
// RUN:   | FileCheck %s --implicit-check-not='[cucheck-'

#include <cstdlib>

float *take(int count);
void give(float *slice);
void giveAll();
void destroy();

__global__ void fill(float *out, int last) { out[last] = 1; }

int main(int, char **argv) {
  int count = atoi(argv[1]);
  // The second pool may get the address of the first.
  for (int round = 0; round < 2; ++round) {
    float *first = take(round ? 100 : 200), *second = take(100);
    // CHECK: plain-compiler.cu:17:{{.*}} error: write of 4 bytes just past the end of 'out' [cucheck-out-of-bounds]
    // CHECK: plain-pool.cpp:15:{{.*}} note: 'cut' allocated here
    fill<<<1, 1>>>(first, count - 1);
    cudaDeviceSynchronize();
    give(first);
    giveAll();
    if (round && count > 100) {
      // CHECK: :[[#@LINE+1]]:{{.*}} after it was freed [cucheck-use-after-free]
      cudaMemset(first, 0, 4);
      // CHECK: :[[#@LINE+1]]:{{.*}} after it was freed [cucheck-use-after-free]
      cudaMemset(second, 0, 4);
    }
    if (!round)
      destroy();
  }
}

// With -g, a source that is named by its absolute path keeps it in call stacks,
// wherever it was compiled.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cucheck -g %s -o program
// RUN: %fails ./program | FileCheck %s -DSOURCE=%s --implicit-check-not=note:

__attribute__((noinline)) void clear(int *Buffer) { cudaMemset(Buffer, 0, 9); }
// CHECK: {{^}}[[SOURCE]]:[[@LINE-1]]:{{.*}} [cucheck-copy-out-of-bounds]

int main() {
  int *Buffer;
  cudaMalloc(&Buffer, 8);
  clear(Buffer);
  // CHECK: {{^}}[[SOURCE]]:[[@LINE-1]]:{{.*}} note: called from here
  // CHECK: {{^}}[[SOURCE]]:[[@LINE-3]]:{{.*}} note: 'Buffer' allocated here
}

// The program's operator new or malloc may call CUDA, from before main to after it. The
// runtime's own records do not go through operator new.
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %t overrun | %only_these
// RUN: %cucheck -O0 -g --cucheck=all %s -o %t.all
// RUN: %silent %t.all
//
// RUN: %cucheck -O2 -DMALLOC --cucheck=all %s -o %t.malloc
// RUN: %silent %t.malloc
// RUN: %fails %t.malloc overrun | %only_these

#include "Inputs/Scenario.h"
#include <iostream>
#include <vector>

volatile int Allocations;

#ifndef __CUDA_ARCH__
void *allocateManaged(size_t Size) {
  void *Block = nullptr;
  Allocations = Allocations + 1;
  OK(cudaMallocManaged(&Block, Size));
  return Block;
}

#ifdef MALLOC
extern "C" void *__libc_malloc(size_t);
extern "C" void __libc_free(void *);

/// CUDA calls malloc too, so only this size is taken.
constexpr size_t ManagedBytes = 777 * sizeof(int);
void *Managed[2];

extern "C" void *malloc(size_t Size) noexcept {
  char Scratch[8];
  hide(Scratch);
  void **Slot = Managed + (Managed[0] != nullptr);
  return Size == ManagedBytes ? *Slot = allocateManaged(Size) : __libc_malloc(Size);
}

extern "C" void free(void *Block) noexcept {
  for (void *&Slot : Managed)
    if (Block && Slot == Block)
      return Slot = nullptr, (void)cudaFree(Block);
  __libc_free(Block);
}
#else
void *operator new(size_t Size) { return allocateManaged(Size); }
void operator delete(void *Block) noexcept { cudaFree(Block); }
void operator delete(void *Block, size_t) noexcept { cudaFree(Block); }
#endif
#endif

__global__ void add(int *Sums, const int *Terms, int Count) {
  if (threadIdx.x < Count)
    Sums[threadIdx.x] += Terms[threadIdx.x % 777];
  // CHECK: buffered
  // CHECK: replaced-allocators.cu:[[@LINE-2]]:{{.*}} [cucheck-out-of-bounds]
}

std::vector<int> Terms(777, 2);

int main(int argc, char **argv) {
  std::vector<int> Sums(777, 1);
  add<<<1, 800>>>(Sums.data(), Terms.data(), 777);
  OK(cudaDeviceSynchronize());
  EXPECT(Sums[776] == 3 && Allocations == 2);
  if (SCENARIO("overrun")) {
    std::ios::sync_with_stdio(false);
    std::cout << "buffered\n";
    add<<<1, 800>>>(Sums.data(), Terms.data(), 778);
    cudaDeviceSynchronize();
  }
}

// The program's operator new or malloc may call CUDA, from before main to after it. The
// runtime's own records do not go through operator new.
// RUN: %cucheck -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %t overrun | %only_these
// RUN: %t leak 2>&1 | %only_these --check-prefix=LEAK
// RUN: %cucheck -O0 -g --cucheck=all %s -o %t.all
// RUN: %silent %t.all
//
// RUN: %cpu_cucheck -O2 -Werror -DMALLOC --cucheck=all %s -o %t.malloc
// RUN: %silent %t.malloc
// RUN: %fails %t.malloc overrun | %only_these

#include "Inputs/Scenario.h"
#include <algorithm>
#include <iostream>
#include <vector>

volatile int Allocations;
thread_local volatile bool TakesAll;

#ifndef __CUDA_ARCH__
void *allocateManaged(size_t Size) {
  void *Block = nullptr;
  Allocations = Allocations + 1;
  OK(cudaMallocManaged(&Block, Size));
  // LEAK: replaced-allocators.cu:[[@LINE-1]]:{{.*}} 3108 bytes {{.*}} in 1 block, {{.*}} [cucheck-leak]
  return Block;
}

#ifdef MALLOC
extern "C" void *__libc_malloc(size_t);
extern "C" void __libc_free(void *);

extern "C" void *__libc_realloc(void *, size_t);

/// CUDA calls malloc too, so only this size is taken, until TakesAll is set.
constexpr size_t ManagedBytes = 777 * sizeof(int);
thread_local bool IsInCuda;
void *Managed[1024];

void **slotOf(void *Block) {
  void **Slot = std::find(Managed, std::end(Managed), Block);
  return Slot == std::end(Managed) ? nullptr : Slot;
}

extern "C" void *malloc(size_t Size) noexcept {
  if (IsInCuda || (Size != ManagedBytes && !TakesAll))
    return __libc_malloc(Size);
  IsInCuda = true;
  void *Block = *slotOf(nullptr) = allocateManaged(Size);
  IsInCuda = false;
  return Block;
}

extern "C" void free(void *Block) noexcept {
  if (!Block || !slotOf(Block))
    return __libc_free(Block);
  *slotOf(Block) = nullptr;
  cudaFree(Block);
}

/// Only what is allocated after the kernel's end grows, and that is host memory.
extern "C" void *realloc(void *Block, size_t Size) noexcept {
  if (Block && slotOf(Block))
    *slotOf(Block) = nullptr;
  return __libc_realloc(Block, Size);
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
  // The buffers that this makes are never freed.
  std::ios::sync_with_stdio(false);
  if (SCENARIO("leak"))
    hide(new int[777]);
  if (SCENARIO("overrun")) {
    std::cout << "buffered\n";
    add<<<1, 800>>>(Sums.data(), Terms.data(), 778);
    // The report is written when CUDA has no more memory to give.
    TakesAll = true;
    cudaDeviceSynchronize();
  }
}

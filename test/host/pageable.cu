// Where kernels can reach all host memory, they are held to the host's objects.
// RUN: %cpu_cucheck -O2 %s -o %t
// DEFINE: %{run} = env CUCHECK_CPU_OPTIONS=pageable_memory=1 %t
// RUN: %silent %{run}
// RUN: %fails %{run} heap | %only_these -DCOUNT=100
// RUN: %fails %{run} global | %only_these -DCOUNT=40
// RUN: %fails %{run} graph | %only_these -DCOUNT=100
// RUN: %fails %{run} registered | %only_these -DCOUNT=100
// RUN: %fails %{run} freed | %only_these --check-prefix=FREED

#include "Inputs/Scenario.h"

#include "Inputs/Allocator.h"

#include <vector>

__global__ void fill(int *Out) {
  Out[threadIdx.x] = 1;
  // CHECK: pageable.cu:[[@LINE-1]]:{{.*}} error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // CHECK: holds [[COUNT]] ints
  // FREED: pageable.cu:[[@LINE-3]]:{{.*}} error: write of 4 bytes in 'Out' after it was freed [cucheck-use-after-free]
}

__global__ void fillFrom(int *Out, int First) { Out[First + static_cast<int>(threadIdx.x)] = 1; }
__global__ void fillThrough(int **Slot) { (*Slot)[threadIdx.x] = 1; }

int Before[40], Table[40];

int main(int argc, char **argv) {
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  std::vector<int> Other(100), Heap(100);
  fill<<<1, 100 + SCENARIO("heap"), 0, Stream>>>(Heap.data());
  fill<<<1, 40 + SCENARIO("global"), 0, Stream>>>(Table);
  // End pointers and biased ones land in other objects.
  fillFrom<<<1, 40, 0, Stream>>>(hide(Before + 40), -40);
  fillFrom<<<1, 40, 0, Stream>>>(hide(Table + 40), -40);
  fillFrom<<<1, 100, 0, Stream>>>(hide(Heap.data() - 50), 50);
  replayAndDestroy(
      capture(Stream, [&] { fill<<<1, 100 + SCENARIO("graph"), 0, Stream>>>(Heap.data()); }),
      Stream);

  // The part that is not registered is within reach too.
  int *Part = hide(Other.data() + 10);
  OK(cudaHostRegister(Part, 20 * sizeof(int), 0));
  fill<<<1, 90 + SCENARIO("registered"), 0, Stream>>>(Part);
  fillThrough<<<1, 90, 0, Stream>>>(&Part);
  OK(cudaHostUnregister(Part));

  int *Gone = hide(new int[100]);
  delete[] hide(Gone);
  if (SCENARIO("freed"))
    fill<<<1, 1, 0, Stream>>>(Gone);
  OK(cudaStreamSynchronize(Stream));
  OK(cudaStreamDestroy(Stream));
}

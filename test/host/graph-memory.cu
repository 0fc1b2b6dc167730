// Kernels are held to the memory that a graph allocates, though allocations and
// graphs take turns at an address.
// RUN: %clang -c -I%cuda_include %S/Inputs/Allocator.cpp -o %t.o
// RUN: %cucheck -O2 %s %t.o -o %t
// RUN: %silent %t
// RUN: %fails %t scratch | %only_these -DCOUNT=100
// RUN: %fails %t next-graph | %only_these -DCOUNT=10
// RUN: %fails %t second-turn | %only_these -DCOUNT=5
// RUN: %fails %t library | %only_these -DCOUNT=120
// RUN: %fails %t afterwards | %only_these -DCOUNT=50
// RUN: %fails %t freed-in-graph | %only_these --check-prefix=FREED
// RUN: %fails %t freed-by-graph | %only_these --check-prefix=FREED
// RUN: %cucheck --cucheck=all -O2 %s %t.o -o %t.all
// RUN: %silent %t.all

#include "Inputs/Scenario.h"

#include "Inputs/Allocator.h"

__global__ void fill(int *Out) {
  Out[threadIdx.x] = 1;
  // CHECK: graph-memory.cu:[[@LINE-1]]:{{.*}} error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // CHECK: 'Out' holds [[COUNT]] ints
  // FREED: graph-memory.cu:[[@LINE-3]]:{{.*}} error: write of 4 bytes in 'Out' after it was freed [cucheck-use-after-free]
  // FREED: note: 'Scratch' freed here by cudaFreeAsync
}

cudaStream_t Stream;

int *useScratch(int Count, int Extra = 0) {
  int *Scratch;
  OK(cudaMallocAsync(&Scratch, Count * sizeof(int), Stream));
  fill<<<1, Count + Extra, 0, Stream>>>(Scratch);
  OK(cudaFreeAsync(Scratch, Stream));
  return Scratch;
}

void useLibrarys(int Count, int Extra = 0) {
  auto *Scratch = static_cast<int *>(libraryAllocate(Count * sizeof(int), Stream));
  OK(cudaMemsetAsync(Scratch, 0, Count * sizeof(int), Stream));
  fill<<<1, Count + Extra, 0, Stream>>>(Scratch);
  OK(libraryFree(Scratch, Stream));
}

template <typename Callable>
void runAsGraph(Callable Work) {
  replayAndDestroy(capture(Stream, Work), Stream);
}

int main(int argc, char **argv) {
  OK(cudaStreamCreate(&Stream));
  runAsGraph([&] { useScratch(100, SCENARIO("scratch")); });
  runAsGraph([&] { useScratch(10, SCENARIO("next-graph")); });
  runAsGraph([&] {
    for (int Count : {20, 100, 5, 128, 1000, 1})
      useScratch(Count, Count == 5 && SCENARIO("second-turn"));
  });
  int *Gone = nullptr;
  runAsGraph([&] {
    Gone = useScratch(10);
    if (SCENARIO("freed-in-graph"))
      fill<<<1, 1, 0, Stream>>>(Gone);
  });
  if (SCENARIO("freed-by-graph"))
    fill<<<1, 1, 0, Stream>>>(Gone);
  OK(cudaStreamSynchronize(Stream));
  runAsGraph([&] {
    useScratch(10);
    useLibrarys(120, SCENARIO("library"));
  });

  // Only the kernels are seen of this capture.
  runAsGraph([] { useScratch(10); });
  cudaGraphExec_t Exec;
  OK(libraryBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  auto *Unseen = static_cast<int *>(libraryAllocate(100 * sizeof(int), Stream));
  fill<<<1, 100, 0, Stream>>>(Unseen);
  OK(libraryFree(Unseen, Stream));
  OK(libraryEndCapture(Stream, &Exec));
  replayAndDestroy(Exec, Stream);

  // An allocation may outlast its launch, and comes back with the next.
  int *Result;
  Exec = capture(Stream, [&] { OK(cudaMallocAsync(&Result, 50 * sizeof(int), Stream)); });
  for (int I = 0; I < 2; ++I) {
    OK(cudaGraphLaunch(Exec, Stream));
    fill<<<1, 50 + SCENARIO("afterwards"), 0, Stream>>>(Result);
    OK(cudaStreamSynchronize(Stream));
    OK(I ? cudaFree(Result) : cudaFreeAsync(Result, Stream));
  }
  OK(cudaGraphExecDestroy(Exec));
  OK(cudaStreamDestroy(Stream));
}

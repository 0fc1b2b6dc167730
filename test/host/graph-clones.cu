// Kernels in a graph run their clones, and are still checked against the memory
// that is there at each launch. Unchecked code may update and destroy the graph.
// RUN: %cucheck -O2 --cucheck=none -DHELPER -c %s -o %t.o
// RUN: %cucheck -O2 %s %t.o -o %t
// RUN: env CUCHECK_OPTIONS=verbosity=1 %t 2>&1 | FileCheck %s --check-prefix=PROVED --implicit-check-not=cucheck-
// PROVED: fill(int*, int, int const*) runs with its proof in place of checks
// RUN: %fails %t freed | %only_these --check-prefix=FREED
// RUN: %fails %t updated | %only_these --check-prefix=UPDATED
// RUN: %fails %t updated-unseen | %only_these --check-prefix=UPDATED
// RUN: %fails %t updated-and-freed | %only_these --check-prefix=FREED
// RUN: %fails %t forked | %only_these --check-prefix=UPDATED
// RUN: %fails %t forgotten | %only_these --check-prefix=FREED
//
// RUN: %cucheck -O2 --cucheck=race %s %t.o -o %t.race
// RUN: env CUCHECK_OPTIONS=verbosity=1 %t.race 2>&1 | FileCheck %s --check-prefix=PROVED --implicit-check-not=cucheck-
// RUN: %fails %t.race freed | %only_these --check-prefix=FREED
// RUN: %fails %t.race updated | %only_these --check-prefix=UPDATED

#include <cuda_runtime.h>

cudaError_t updateUnseen(cudaGraphExec_t Exec, cudaGraph_t Graph);
cudaError_t destroyUnseen(cudaGraph_t Graph);

#ifdef HELPER
cudaError_t updateUnseen(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  cudaGraphExecUpdateResultInfo Info;
  return cudaGraphExecUpdate(Exec, Graph, &Info);
}
cudaError_t destroyUnseen(cudaGraph_t Graph) { return cudaGraphDestroy(Graph); }
#else
#include "Inputs/Scenario.h"

__global__ void fill(int *Out, int Value, const int *IsOff) {
  if (!*IsOff)
    Out[threadIdx.x] = Value;
  // FREED: graph-clones.cu:[[@LINE-1]]:{{.*}} error: {{.*}} [cucheck-use-after-free]
  // UPDATED: graph-clones.cu:[[@LINE-2]]:{{.*}} error: write of 4 bytes just past the end of 'Out' [cucheck-out-of-bounds]
  // UPDATED: note: captured here with 1 block of 32 threads
  // UPDATED: note: the latest graph was launched here
}

cudaStream_t Stream, Beside;
int *IsOff, *Other;

/// With \p Forks, its two kernels are not ordered.
cudaGraph_t capture(int *Out, int Value, bool Forks = false) {
  cudaEvent_t Event;
  OK(cudaEventCreate(&Event));
  auto Order = [&](cudaStream_t First, cudaStream_t Second) {
    OK(cudaEventRecord(Event, First));
    OK(cudaStreamWaitEvent(Second, Event));
  };
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Order(Stream, Beside);
  fill<<<1, 1, 0, Forks ? Beside : Stream>>>(Other, -Value, IsOff);
  fill<<<1, 32, 0, Stream>>>(Out, Value, IsOff);
  Order(Beside, Stream);
  cudaGraph_t Graph;
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaEventDestroy(Event));
  return Graph;
}

void launch(cudaGraphExec_t Exec) {
  OK(cudaGraphLaunch(Exec, Stream));
  OK(cudaStreamSynchronize(Stream));
}

void expectWrites(cudaGraphExec_t Exec, const int *Out, int Value) {
  launch(Exec);
  int Found[2];
  OK(cudaMemcpy(&Found[0], Out, sizeof(int), Down));
  OK(cudaMemcpy(&Found[1], Other, sizeof(int), Down));
  EXPECT(Found[0] == Value && Found[1] == -Value);
}

void update(cudaGraphExec_t Exec, cudaGraph_t Graph) {
  cudaGraphExecUpdateResultInfo Info;
  OK(cudaGraphExecUpdate(Exec, Graph, &Info));
  OK(cudaGraphDestroy(Graph));
}

int main(int argc, char **argv) {
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamCreate(&Beside));
  IsOff = onDevice<int>(1);
  Other = onDevice<int>(1);
  OK(cudaMemset(IsOff, 0, sizeof(int)));
  int *First = onDevice<int>(32);
  cudaGraph_t Graph = capture(First, 1);
  cudaGraphExec_t Exec, Twin, Forked;
  OK(cudaGraphInstantiate(&Exec, Graph, 0));
  OK(cudaGraphInstantiate(&Twin, Graph, 0));
  OK(destroyUnseen(Graph));
  expectWrites(Twin, First, 1);
  OK(cudaGraphExecDestroy(Twin));
  expectWrites(Exec, First, 1);

  // A kernel that does not touch a freed buffer is correct.
  OK(cudaFree(First));
  if (SCENARIO("forgotten"))
    for (int I = 0; I < 5000; ++I)
      fill<<<1, 1>>>(Other, 0, IsOff);
  OK(cudaMemset(IsOff, !SCENARIO("freed") && !SCENARIO("forgotten"), sizeof(int)));
  launch(Exec);
  OK(cudaMemset(IsOff, 0, sizeof(int)));

  int *Second = onDevice<int>(32 - SCENARIO("updated"));
  update(Exec, capture(Second, 2));
  expectWrites(Exec, Second, 2);
  if (SCENARIO("updated-and-freed")) {
    OK(cudaFree(Second));
    launch(Exec);
  }

  int *Third = onDevice<int>(32 - SCENARIO("updated-unseen"));
  Graph = capture(Third, 3);
  OK(updateUnseen(Exec, Graph));
  OK(cudaGraphDestroy(Graph));
  OK(cudaFree(Second));
  expectWrites(Exec, Third, 3);

  Graph = capture(Third, 4, /*Forks=*/true);
  OK(cudaGraphInstantiate(&Forked, Graph, 0));
  OK(cudaGraphDestroy(Graph));
  expectWrites(Forked, Third, 4);
  int *Fourth = onDevice<int>(32 - SCENARIO("forked"));
  update(Forked, capture(Fourth, 5, /*Forks=*/true));
  OK(cudaFree(Third));
  expectWrites(Forked, Fourth, 5);

  OK(cudaGraphExecDestroy(Exec));
  OK(cudaGraphExecDestroy(Forked));
  for (int *Each : {Fourth, Other, IsOff})
    OK(cudaFree(Each));
}
#endif

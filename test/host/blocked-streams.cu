// A call that does not wait for a blocked stream unchecked does not wait checked.
// RUN: %cpu_cucheck -O1 %s -o %t.cpu
// RUN: %silent timeout 20 %t.cpu memory
// RUN: %cucheck -O1 %s -o %t
// RUN: %silent timeout 20 %t

#include "Inputs/Scenario.h"

#include "Inputs/Gate.h"

__global__ void storeThrough(int **Slot) { **Slot = 1; }

/// On a GPU, other processes change what is free, and the driver itself may wait
/// when memory runs out.
void askAboutMemory(cudaStream_t Stream) {
  constexpr size_t Size = 64 << 20;
  size_t Before, After, Total;
  char *Block = onDevice<char>(Size);
  OK(cudaMemGetInfo(&Before, &Total));
  OK(cudaFree(Block));
  Gate Shut(Stream);
  OK(cudaMemGetInfo(&After, &Total));
  EXPECT(After >= Before + Size / 2);
  EXPECT(cudaMalloc(&Block, 2 * Total) == cudaErrorMemoryAllocation);
  cudaGetLastError();
  OK(Shut.open());
}

/// A GPU has only a few queues, so the runtime's own stream has to share one.
void launchInManyStreams(cudaStream_t First) {
  constexpr int Count = 24;
  cudaStream_t Streams[Count];
  cudaEvent_t Opened;
  int **Slots;
  OK(cudaMallocHost(&Slots, Count * sizeof(int *)));
  OK(cudaEventCreate(&Opened));
  Slots[0] = onDevice<int>(1);
  storeThrough<<<1, 1, 0, First>>>(Slots);
  OK(cudaFree(Slots[0]));
  for (cudaStream_t &Each : Streams)
    OK(cudaStreamCreateWithFlags(&Each, cudaStreamNonBlocking));
  Gate Shut(First);
  OK(cudaEventRecord(Opened, First));
  for (int I = 0; I < Count; ++I) {
    Slots[I] = onDevice<int>(1);
    OK(cudaStreamWaitEvent(Streams[I], Opened));
    storeThrough<<<1, 1, 0, Streams[I]>>>(Slots + I);
  }
  OK(Shut.open());
  for (int I = 0; I < Count; ++I) {
    OK(cudaFree(Slots[I]));
    OK(cudaStreamDestroy(Streams[I]));
  }
  OK(cudaEventDestroy(Opened));
  OK(cudaFreeHost(Slots));
}

int main(int argc, char **argv) {
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  if (SCENARIO("memory"))
    askAboutMemory(Stream);
  else
    launchInManyStreams(Stream);
  OK(cudaStreamDestroy(Stream));
}

// Less common forms of stream, pool and kernel calls have their effect, and are followed.
// RUN: %cucheck -O2 --cucheck=all -Wno-deprecated-declarations %s -o %t
// RUN: %silent %t
// RUN: %fails %t pool | %only_these --check-prefix=POOL
// RUN: %fails %t unordered | %only_these --check-prefix=RACE
// RUN: %fails %t occupancy | %only_these --check-prefix=OCCUPANCY

#include "Inputs/Scenario.h"

__global__ void fill(int *Values, int With) {
  Values[threadIdx.x] = With;
  // POOL: rarer-calls.cu:[[@LINE-1]]:{{.*}} [cucheck-out-of-bounds]
  // POOL: allocated here by cudaMallocFromPoolAsync
  // RACE: [cucheck-async-race]
}

void prefetch(int *Managed, cudaStream_t Stream) {
#if CUDART_VERSION >= 13000
  OK(cudaMemPrefetchAsync(Managed, 32 * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0, Stream));
#else
  OK(cudaMemPrefetchAsync(Managed, 32 * sizeof(int), 0, Stream));
#endif
}

int main(int argc, char **argv) {
  size_t Limit = 0;
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  OK(cudaDeviceGetLimit(&Limit, cudaLimitStackSize));
  EXPECT(Limit == 4096);

  int Blocks = 0, Same = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, fill, 256, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&Same, fill, 256, 0, 0));
  EXPECT(Blocks > 0 && Same == Blocks);
  if (SCENARIO("occupancy"))
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(hide<int *>(nullptr), fill, 256, 0, 0);
  // OCCUPANCY: rarer-calls.cu:[[@LINE-1]]:5: error: {{.*}}WithFlags failed {{.*}} [cucheck-api-error]

  int Least = 0, Greatest = 0, Priority = 1;
  cudaStream_t Urgent, Other;
  OK(cudaDeviceGetStreamPriorityRange(&Least, &Greatest));
  OK(cudaStreamCreateWithPriority(&Urgent, cudaStreamNonBlocking, Greatest));
  OK(cudaStreamCreateWithPriority(&Other, cudaStreamNonBlocking, Least));
  OK(cudaStreamGetPriority(Urgent, &Priority));
  EXPECT(Priority == Greatest);

  int *Managed, *Pooled;
  cudaMemPool_t Pool;
  cudaEvent_t Filled;
  OK(cudaEventCreate(&Filled));
  OK(cudaMallocManaged(&Managed, 32 * sizeof(int)));
  OK(cudaDeviceGetDefaultMemPool(&Pool, 0));
  OK(cudaMallocFromPoolAsync(&Pooled, 32 * sizeof(int), Pool, Other));

  // A prefetch is work in its own stream, and orders no other.
  fill<<<1, 32, 0, Urgent>>>(Managed, 1);
  prefetch(Managed, Urgent);
  OK(cudaEventRecordWithFlags(Filled, Urgent, cudaEventRecordDefault));
  if (!SCENARIO("unordered"))
    OK(cudaStreamWaitEvent(Other, Filled));
  fill<<<1, 32, 0, Other>>>(Managed, 2);
  fill<<<1, SCENARIO("pool") ? 33 : 32, 0, Other>>>(Pooled, 3);
  OK(cudaFreeAsync(Pooled, Other));
  OK(cudaDeviceSynchronize());
  EXPECT(Managed[31] == 2);
  OK(cudaFree(Managed));
}

// Thrust and CUB compute with the ragged ends of their tiles, which is no error
// of the user's. Reusing their storage without a barrier is one.
//
// RUN: %cucheck --cucheck=all -O2 -fverify-intermediate-code %s -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %one_per_race | %only_these

#include "../Inputs/Scenarios.h"

#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

using Reduce = cub::BlockReduce<int, 64>;

__global__ void sumTwice(int *Out, bool Waits) {
  __shared__ Reduce::TempStorage Storage;
  int First = Reduce(Storage).Sum(1);
  if (Waits)
    __syncthreads();
  int Second = Reduce(Storage).Sum(threadIdx.x);
  // CHECK-LABEL: scenario Reused
  // CHECK: error: {{.*}} 'Storage' races with {{.*}} [cucheck-shared-race]
  if (!threadIdx.x)
    *Out = First + Second;
}
SCENARIO(Reused) {
  Buffer<int> Out(1);
  sumTwice<<<1, 64>>>(Out, !Extra);
  EXPECT(Out.get() == 64 + 63 * 32);
}

// These are correct either way.
// CHECK-LABEL: scenario Ragged

struct Add {
  __host__ __device__ int operator()(int A, int B) const { return A + B; }
};

__global__ void scanTile(int *Values, int Count) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, 64>;
  using Store = cub::BlockStore<int, 64, 2, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage ForLoad;
    Scan::TempStorage ForScan;
    Store::TempStorage ForStore;
  } Storage;
  int Items[2];
  Load(Storage.ForLoad).Load(Values, Items, Count, 0);
  __syncthreads();
  Scan(Storage.ForScan).InclusiveScan(Items, Items, Add());
  __syncthreads();
  Store(Storage.ForStore).Store(Values, Items, Count);
}
__global__ void sumSome(const int *Values, int *Out, int Count) {
  __shared__ Reduce::TempStorage Storage;
  int Sum = Reduce(Storage).Reduce(Values[threadIdx.x], Add(), Count);
  if (!threadIdx.x)
    *Out = Sum;
}
SCENARIO(Ragged) {
  Buffer<int> Out(1);
  std::vector<int> Ones(37, 1);
  int *Values;
  cudaMalloc(&Values, 128 * sizeof(int));
  cudaMemcpy(Values, Ones.data(), 37 * sizeof(int), cudaMemcpyHostToDevice);
  scanTile<<<1, 64>>>(Values, 37);
  sumSome<<<1, 64>>>(Values, Out, 37);
  EXPECT(Out.get() == 37 * 19);
  cudaFree(Values);
}

struct Padded {
  char Tag;
  int Value;
};
struct Join {
  __host__ __device__ Padded operator()(Padded A, Padded B) const {
    return {B.Tag, A.Value + B.Value};
  }
};
__global__ void fill(Padded *Out) { Out[threadIdx.x].Tag = 1, Out[threadIdx.x].Value = 2; }
SCENARIO(Thrust) {
  Padded *In, *Out;
  cudaMalloc(&In, 333 * sizeof(Padded));
  cudaMalloc(&Out, 333 * sizeof(Padded));
  fill<<<1, 333>>>(In);
  thrust::inclusive_scan(thrust::device, In, In + 333, Out, Join());
  Padded Last{};
  cudaMemcpy(&Last, Out + 332, sizeof(Last), cudaMemcpyDeviceToHost);
  EXPECT(Last.Value == 666);
  cudaFree(In);
  cudaFree(Out);
}

__global__ void produce(int *Out) { Out[threadIdx.x] = 1; }
SCENARIO(ReductionInOtherStream) {
  Buffer<int> Data(64);
  cudaStream_t Streams[2];
  for (cudaStream_t &Each : Streams)
    cudaStreamCreate(&Each);
  produce<<<1, 64, 0, Streams[0]>>>(Data);
  int Sum = thrust::reduce(thrust::cuda::par.on(Streams[Extra]), Data.Data, Data + 64);
  // CHECK: algorithms.cu:[[@LINE-1]]:{{.*}} while kernel 'produce' may still be writing it [cucheck-async-race]
  EXPECT(Sum == 64);
  for (cudaStream_t Each : Streams)
    cudaStreamDestroy(Each);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

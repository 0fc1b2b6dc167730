// A reader that overtakes its writer finds the memory unwritten. The report is
// of the race all the same.
//
// RUN: %cucheck --cucheck=all -O2 %s -o %t
// RUN: %silent %t
// RUN: %fails %t kernel | %only_these --check-prefix=KERNEL
// RUN: %fails %t upload | %only_these --check-prefix=UPLOAD
// RUN: %fails %t download | %only_these --check-prefix=DOWNLOAD
// RUN: %fails %t blockingDownload | %only_these --check-prefix=BLOCKING
// RUN: %fails %t otherHalf | %only_these --check-prefix=HALF
// RUN: %fails %t otherHalfFetched | %only_these --check-prefix=FETCHED
// RUN: %fails %t hostRead | %only_these --check-prefix=HOST
// RUN: %fails %t besideLargeLaunch | %only_these --check-prefix=BESIDE

#include "Inputs/Async.h"

struct Unwritten {
  int *Data;

  Unwritten() { cudaMalloc(&Data, Bytes); }
  ~Unwritten() { cudaFree(Data); }
  operator int *() const { return Data; }
};

__global__ void dawdle() {
  for (long long Start = clock64(); clock64() - Start < 100'000'000;) {
  }
}
__global__ void produce(int *Out) { Out[threadIdx.x] = 1; }
__global__ void consume(int *Out, const int *In) { Out[threadIdx.x] = In[threadIdx.x] + 1; }

/// Loading a kernel waits for those that are running.
static void loadKernels() {
  Device<int> Scratch(32);
  produce<<<1, 32>>>(Scratch);
  consume<<<1, 32>>>(Scratch, Scratch);
}

struct Pipeline {
  Unwritten Data;
  Device<int> Out{N};
  Pinned<int> Host{N};
  Stream Slow{cudaStreamNonBlocking}, Quick{cudaStreamNonBlocking};

  Pipeline() {
    loadKernels();
    dawdle<<<1, 1, 0, Slow>>>();
  }
  ~Pipeline() { cudaDeviceSynchronize(); }
};

SCENARIO(kernel) {
  Pipeline P;
  produce<<<1, 32, 0, P.Slow>>>(P.Data);
  if (!Extra)
    order(P.Slow, P.Quick);
  consume<<<1, 32, 0, P.Quick>>>(P.Out, P.Data);
  // KERNEL: error: kernel 'consume' reads {{.*}} while kernel 'produce' {{.*}} [cucheck-async-race]
}

SCENARIO(upload) {
  Pipeline P;
  cudaMemcpyAsync(P.Data, P.Host, Bytes, Any, P.Slow);
  if (!Extra)
    order(P.Slow, P.Quick);
  consume<<<1, 32, 0, P.Quick>>>(P.Out, P.Data);
  // UPLOAD: error: kernel 'consume' reads {{.*}} while cudaMemcpyAsync {{.*}} [cucheck-async-race]
}

SCENARIO(download) {
  Pipeline P;
  produce<<<1, 32, 0, P.Slow>>>(P.Data);
  cudaMemcpyAsync(P.Host, P.Data, Bytes, Any, Extra ? P.Quick : P.Slow);
  // DOWNLOAD: overtaking.cu:[[@LINE-1]]:{{.*}} while kernel 'produce' {{.*}} [cucheck-async-race]
  cudaStreamSynchronize(P.Quick);
}

SCENARIO(blockingDownload) {
  Pipeline P;
  produce<<<1, 32, 0, P.Slow>>>(P.Data);
  if (!Extra)
    cudaStreamSynchronize(P.Slow);
  cudaMemcpy(P.Host, P.Data, Bytes, Any);
  // BLOCKING: overtaking.cu:[[@LINE-1]]:{{.*}} while kernel 'produce' {{.*}} [cucheck-async-race]
}

SCENARIO(otherHalf) {
  Pipeline P;
  produce<<<1, 32, 0, P.Slow>>>(P.Data);
  if (!Extra)
    produce<<<1, 32, 0, P.Quick>>>(P.Data + N / 2);
  consume<<<1, 32, 0, P.Quick>>>(P.Out, P.Data + N / 2);
  // HALF: error: use of element {{.*}} which nothing has written [cucheck-uninitialized-read]
}

SCENARIO(otherHalfFetched) {
  Pipeline P;
  produce<<<1, 32, 0, P.Slow>>>(P.Data);
  if (!Extra)
    produce<<<1, 32, 0, P.Quick>>>(P.Data + N / 2);
  cudaMemcpyAsync(P.Host, P.Data + N / 2, Bytes / 2, Any, P.Quick);
  cudaStreamSynchronize(P.Quick);
  Sink = P.Host[0] + 1;
  // FETCHED: overtaking.cu:[[@LINE-1]]:{{.*}} which nothing has written [cucheck-uninitialized-read]
}

SCENARIO(hostRead) {
  Pipeline P;
  int *Result;
  cudaMallocHost(&Result, Bytes);
  produce<<<1, 32, 0, P.Slow>>>(Result);
  if (!Extra)
    cudaStreamSynchronize(P.Slow);
  Sink = Result[3] + 1;
  // HOST: overtaking.cu:[[@LINE-1]]:{{.*}} while kernel 'produce' {{.*}} [cucheck-async-race]
  cudaFreeHost(Result);
}

SCENARIO(besideLargeLaunch) {
  Pipeline P;
  int *Fresh;
  produce<<<1024, 32, 0, P.Slow>>>(P.Data);
  cudaMallocAsync(&Fresh, Bytes, P.Quick);
  if (!Extra)
    cudaMemsetAsync(Fresh, 0, Bytes, P.Quick);
  consume<<<1, 32, 0, P.Quick>>>(P.Out, Fresh);
  // BESIDE: error: use of element {{.*}} [cucheck-uninitialized-read]
  cudaFreeAsync(Fresh, P.Quick);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

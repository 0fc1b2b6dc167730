// Host code touches memory that a stream is still using.
//
// RUN: %cucheck --cucheck=race -O2 %s -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %only_these
// RUN: %cucheck --cucheck=race -O0 %s -o %t.debug
// RUN: %silent %t.debug
// RUN: %go_on %fails %t.debug bugs | %only_these
// RUN: %fails %t aborts | %only_these --check-prefix=ABORT
// RUN: %fails %t exits | %only_these --check-prefix=EXIT

#include "Inputs/Async.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <numeric>
#include <thread>
#include <unistd.h>

__global__ void number(int *Out, int Count, int Step = 1) {
  int I = (blockIdx.x * blockDim.x + threadIdx.x) * Step;
  if (I < Count)
    Out[I] = I + 1;
}

__global__ void total(const int *In, int *Sum) { atomicAdd(Sum, In[threadIdx.x]); }

SCENARIO(managedRead) {
  int *Data;
  cudaMallocManaged(&Data, Bytes);
  number<<<4, 256>>>(Data, N);
  if (!Extra)
    cudaDeviceSynchronize();
  Sink = Data[600];
  // CHECK: host.cu:[[@LINE-1]]:10: error: host code reads 'Data' while kernel 'number' may still be writing it [cucheck-async-race]
  // CHECK: 'Data' holds 1024 ints (4096 bytes) of managed memory; both touch element 600
  // CHECK: the host has not waited for the default stream
  // CHECK: host.cu:24:12: note: kernel 'number' writes it here, as 'Out'
  // CHECK: host.cu:[[@LINE-8]]:3: note: kernel 'number' launched here
  // CHECK: host.cu:[[@LINE-10]]:3: note: 'Data' allocated here by cudaMallocManaged
  // CHECK: hint: wait for it first, with cudaDeviceSynchronize()
  cudaFree(Data);
}

SCENARIO(middleOfLargeBuffer) {
  Managed<int> Data(1 << 18);
  number<<<1024, 256>>>(Data, 1 << 18);
  if (!Extra)
    cudaStreamSynchronize(0);
  Sink = Data[123457];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(download) {
  Device<int> From(N);
  Pinned<int> To(N);
  cudaStream_t Copier;
  cudaStreamCreate(&Copier);
  cudaMemcpyAsync(To, From, Bytes - 1, Any, Copier);
  Sink = reinterpret_cast<char *>(To.Data)[Bytes - 1 - Extra];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} while cudaMemcpyAsync may still be writing it [cucheck-async-race]
  // CHECK: host.cu:[[@LINE-3]]:3: note: cudaMemcpyAsync writes it here
  // CHECK: host.cu:[[@LINE-5]]:3: note: stream 'Copier' created here
  // CHECK: hint: wait for it first, with cudaStreamSynchronize(Copier)
  cudaStreamDestroy(Copier);
}

SCENARIO(uploadSourceRewritten) {
  Device<int> To(N);
  Pinned<int> From(2 * N);
  Stream S;
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  Sink = From[0];
  std::memset(From + N - Extra, 1, Bytes);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} host code writes {{.*}} may still be reading it [cucheck-async-race]
  // CHECK: both touch element 1023
}

SCENARIO(algorithms) {
  Device<int> From(N);
  Pinned<int> To(N);
  Stream S;
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  if (!Extra)
    cudaStreamSynchronize(S);
  Sink = std::accumulate(To.Data, To + N, 0);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} host code reads {{.*}} [cucheck-async-race]
  std::vector<int> Kept(To.Data, To + N);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} host code reads {{.*}} [cucheck-async-race]
  std::fill(To.Data, To + N, Kept[Sink & 1] + 7);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} host code writes {{.*}} [cucheck-async-race]
}

SCENARIO(registered) {
  std::vector<int> Host(N);
  Device<int> From(N);
  cudaHostRegister(Host.data(), Bytes, cudaHostRegisterDefault);
  cudaMemcpyAsync(Host.data(), From, Bytes, Any);
  if (!Extra)
    cudaStreamSynchronize(0);
  Sink = Host[5];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} host code reads 'Host' {{.*}} [cucheck-async-race]
  cudaHostUnregister(Host.data());
}

SCENARIO(betweenRows) {
  Device<int> From(N);
  Pinned<int> To(N);
  cudaMemcpy2DAsync(To, 128, From, 128, 64, 32, Any);
  for (int Row = 0; Row < 32; ++Row)
    To[32 * Row + 16 - (Extra && Row == 20)] = 1;
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} cudaMemcpy2DAsync {{.*}} [cucheck-async-race]
  // CHECK: both touch element 655
}

SCENARIO(oddElementsAreTheHosts) {
  Managed<int> Data(N);
  number<<<2, 256>>>(Data, N, 2);
  for (int I = 1; I < N; I += 2)
    Data[I + (Extra && I == 501)] = -1;
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  // CHECK: both touch element 502
}

SCENARIO(kernelInputRewritten) {
  Pinned<int> In(32);
  Device<int> Sum(1);
  total<<<1, 32>>>(In, Sum);
  Sink = In[3];
  if (Extra)
    In[3] = 5;
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} kernel 'total' may still be reading it [cucheck-async-race]
}

SCENARIO(atomicResult) {
  Device<int> In(32);
  Managed<int> Sum(1);
  total<<<1, 32>>>(In, Sum);
  if (!Extra)
    In.get();
  Sink = *Sum;
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} kernel 'total' may still be updating it [cucheck-async-race]
}

struct Vector {
  int *Items;
  int Count;
};

__global__ void clear(Vector *V) { V->Items[threadIdx.x] = V->Count; }

SCENARIO(pointerInManagedMemory) {
  Managed<Vector> V(1);
  Managed<int> Items(N);
  V[0] = {Items, N};
  clear<<<1, 32>>>(V);
  Sink = V[0].Count + Items[32 - Extra];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} kernel 'clear' may still be writing it [cucheck-async-race]
}

SCENARIO(eventRecordedTooEarly) {
  Device<int> From(N);
  Pinned<int> To(N);
  Stream S;
  Event Done;
  cudaEventRecord(Done, S);
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  if (!Extra)
    cudaEventRecord(Done, S);
  cudaEventSynchronize(Done);
  Sink = To[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(queries) {
  Device<int> From(N);
  Pinned<int> To(N);
  Stream S;
  Event Done;
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  cudaEventRecord(Done, S);
  while (cudaEventQuery(Done) == cudaErrorNotReady) {
  }
  Sink = To[0];
  cudaMemcpyAsync(To, From, Bytes, Any, S);
  usleep(2000);
  cudaStreamQuery(S);
  while (!Extra && cudaStreamQuery(S) != cudaSuccess) {
  }
  Sink = To[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(callsThatWait) {
  Device<int> D(N), Other(N);
  Managed<int> Data(N);
  Pinned<int> Staging(N);
  int Pageable[N] = {};
  auto After = [&](auto Call) {
    number<<<1, 32>>>(Data, 32);
    Call();
    Sink = Data[0];
  };
  After([&] { cudaMemcpy(D, Pageable, Bytes, Any); });
  After([&] { cudaMemcpy(Staging, D, Bytes, Any); });
  After([&] { cudaMemcpyAsync(Pageable, D, Bytes, Any); });
  After([&] { cudaMemset(Staging, 0, Bytes); });
  After([&] { Device<int>(1); });
  After([&] { Pinned<int>(1); });
  number<<<1, 32>>>(Data, 32);
  cudaMemset(D, 0, Bytes);
  cudaMemcpy(D, Other, Bytes, Any);
  cudaFree(nullptr);
  if (Extra)
    Sink = Data[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(defaultStreamSkipsNonBlocking) {
  Device<int> D(N);
  Managed<int> Data(N);
  Stream S(Extra ? cudaStreamNonBlocking : cudaStreamDefault);
  number<<<1, 32, 0, S>>>(Data, 32);
  D.get();
  Sink = Data[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(destructionDoesNotWait) {
  Managed<int> Data(N);
  {
    Stream S;
    number<<<1, 32, 0, S>>>(Data, 32);
  }
  Stream MayReuseHandle;
  Extra ? cudaStreamSynchronize(MayReuseHandle) : cudaDeviceSynchronize();
  Sink = Data[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(doubleBuffering) {
  Device<int> To(8 * N);
  Pinned<int> Staging(2 * N);
  Stream S;
  Event Free[2];
  for (int Batch = 0; Batch < 8; ++Batch) {
    int *Half = Staging + Batch % 2 * N;
    if (!Extra || Batch < 7)
      cudaEventSynchronize(Free[Batch % 2]);
    for (int I = 0; I < N; ++I)
      Half[I] = Batch + I;
    // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
    cudaMemcpyAsync(To + Batch * N, Half, Bytes, Any, S);
    cudaEventRecord(Free[Batch % 2], S);
  }
}

static void touch(void *Data) { ++*static_cast<int *>(Data); }

SCENARIO(hostFunctions) {
  Device<int> D(N);
  Pinned<int> Host(N);
  Stream S;
  cudaMemcpyAsync(Host, D, Bytes, Any, S);
  cudaLaunchHostFunc(S, touch, Host);
  cudaMemcpyAsync(D, Host, Bytes, Any, S);
  cudaLaunchHostFunc(S, [](void *) { usleep(1000); }, nullptr);
  cudaMemcpyAsync(Host + 1, D, 4, Any, S);
  usleep(5000);
  if (!Extra)
    cudaStreamSynchronize(S);
  Sink = Host[1];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

SCENARIO(callbackTellsTheHost) {
  Device<int> D(N);
  Pinned<int> Host(N);
  Stream S;
  std::atomic<bool> Done{false};
  cudaMemcpyAsync(Host, D, Bytes, Any, S);
  cudaStreamAddCallback(
      S, [](cudaStream_t, cudaError_t, void *Flag) { *static_cast<std::atomic<bool> *>(Flag) = true; },
      &Done, 0);
  while (!Done) {
  }
  Sink = Host[0];
}

SCENARIO(hostFunctionSetsAPlainFlag) {
  Device<int> D(N);
  Pinned<int> Host(N);
  Stream S;
  volatile int Done = 0;
  cudaMemcpyAsync(Host, D, Bytes, Any, S);
  cudaLaunchHostFunc(S, touch, const_cast<int *>(&Done));
  while (!Done) {
  }
  Sink = Host[0];
}

SCENARIO(hostFunctionWaitsForTheHost) {
  Device<int> D(N);
  Pinned<int> Host(N);
  Stream S;
  std::atomic<bool> Filled{false};
  cudaLaunchHostFunc(
      S, [](void *Flag) { while (!*static_cast<std::atomic<bool> *>(Flag)) {} }, &Filled);
  cudaMemcpyAsync(D, Host, Bytes, Any, S);
  Host[0] = 7;
  Filled = true;
  EXPECT(D.get() == 7);
}

SCENARIO(anotherThreadWaits) {
  Managed<int> Data(N);
  Stream S;
  number<<<1, 32, 0, S>>>(Data, 32);
  std::thread([&] { cudaStreamSynchronize(Extra ? cudaStreamPerThread : S.Handle); }).join();
  Sink = Data[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

__global__ void publish(int *Data, volatile int *Flag) {
  *Data = 42;
  __threadfence_system();
  *Flag = 1;
}

__global__ void answer(int *Data, volatile int *Flag) {
  while (!*Flag) {
  }
  Data[1] = Data[0] + 1;
}

SCENARIO(flagsInMappedMemory) {
  Pinned<int> Data(2), Flag(2);
  volatile int *Polled = Flag;
  publish<<<1, 1>>>(Data, Flag);
  while (!Polled[0]) {
  }
  EXPECT(Data[0] == 42);
  answer<<<1, 1>>>(Data, Flag + 1);
  Data[0] = 1;
  __atomic_store_n(Flag + 1, 1, __ATOMIC_RELEASE);
  cudaDeviceSynchronize();
  EXPECT(Data[1] == 2);
}

SCENARIO(flagPolledWithAFence) {
  Pinned<int> Data(1), Flag(1);
  publish<<<1, 1>>>(Data, Flag);
  while (!*Flag)
    std::atomic_thread_fence(std::memory_order_seq_cst);
  EXPECT(*Data == 42);
}

struct Results {
  int Early, Late;
};

__attribute__((noinline)) int pick(const Results &R, bool HasWaited) {
  return HasWaited ? R.Late : R.Early * 3;
}

SCENARIO(speculatedLoad) {
  Managed<Results> R(1);
  number<<<1, 1>>>(&R[0].Late, 1);
  Sink = 0;
  Sink = pick(R[0], Sink);
}

SCENARIO(refilledFromFile) {
  Pinned<int> Staging(N);
  Device<int> Data(N);
  Stream S;
  std::FILE *Zeros = std::fopen("/dev/zero", "rb"), *Empty = std::fopen("/dev/null", "rb");
  std::ifstream Input("/dev/zero");
  cudaMemcpyAsync(Data, Staging, Bytes, Any, S);
  Sink = std::fread(Staging, sizeof(int), N, Empty);
  if (!Extra)
    cudaStreamSynchronize(S);
  Sink = std::fread(Staging, sizeof(int), N, Zeros);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} error: host code writes {{.*}} [cucheck-async-race]
  Sink = read(fileno(Zeros), Staging, Bytes);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} error: host code writes {{.*}} [cucheck-async-race]
  Input.read(reinterpret_cast<char *>(Staging.Data), Bytes);
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} error: host code writes {{.*}} [cucheck-async-race]
  std::fclose(Zeros);
  std::fclose(Empty);
}

template <typename Body>
__global__ void forEach(Body Run) { Run(threadIdx.x); }

SCENARIO(capturedPointer) {
  Managed<int> Data(32);
  forEach<<<1, 32>>>([Out = Data.Data] __device__(int I) { Out[I] = I; });
  if (!Extra)
    cudaDeviceSynchronize();
  Sink = Data[3];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} while kernel 'forEach<{{.*}}>' may still be writing it [cucheck-async-race]
}

SCENARIO(usedOnOnePath) {
  Managed<int4> Data(1);
  number<<<1, 4>>>(&Data[0].x, 4);
  if (!Extra)
    cudaDeviceSynchronize();
  int4 Copy = Data[0];
  // CHECK: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  if (Sink = 1; Sink)
    Sink = Copy.x + Copy.y;
}

int main(int Argc, char **Argv) {
  bool Aborts = Argc > 1 && !std::strcmp(Argv[1], "aborts");
  if (!Aborts && !(Argc > 1 && !std::strcmp(Argv[1], "exits")))
    return runScenarios(Argc, Argv);
  int *Data;
  cudaMallocManaged(&Data, 4 << 20);
  number<<<4096, 256>>>(Data, 1 << 20);
  Sink = Data[(1 << 20) - 1];
  // ABORT: host.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  // EXIT: host.cu:[[@LINE-2]]:{{.*}} [cucheck-async-race]
  if (Aborts)
    std::abort();
}

// Two streams touch the same bytes, and nothing orders them.
//
// RUN: %cucheck --cucheck=race -O2 %s -o %t
// RUN: %silent %t
// RUN: %go_on %fails %t bugs | %only_these
// RUN: %cucheck --cucheck=all -O0 %s -o %t.debug
// RUN: %silent %t.debug
// RUN: %go_on %fails %t.debug bugs | %only_these

#include "Inputs/Async.h"

#include <thread>

__global__ void fill(int *Out, int Count, int Step = 1) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count; I += gridDim.x * blockDim.x)
    Out[I * Step] = I;
}

// Each scenario needs a line of its own, since a line is reported once.
#define WRITER(Name)                                               \
  __global__ void Name(int *Out, int Count, int Step = 1) {        \
    for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count; \
         I += gridDim.x * blockDim.x)                              \
      Out[I * Step] = I;                                           \
  }

__global__ void consume(int *Out, const int *In) { Out[threadIdx.x] = In[threadIdx.x] + 1; }

SCENARIO(missingWait) {
  int *Data;
  cudaMalloc(&Data, Bytes);
  Device<int> Out(N);
  cudaStream_t Producer, Consumer;
  cudaStreamCreate(&Producer);
  cudaStreamCreate(&Consumer);
  fill<<<1, 256, 0, Producer>>>(Data, 256);
  if (!Extra)
    order(Producer, Consumer);
  consume<<<1, 256, 0, Consumer>>>(Out, Data);
  // CHECK: streams.cu:27:{{.*}} error: kernel 'consume' reads 'Data' while kernel 'fill' may still be writing it [cucheck-async-race]
  // CHECK: 'Data' holds 1024 ints (4096 bytes) of device memory; both touch element 0
  // CHECK: this is in stream 'Consumer', which does not wait for stream 'Producer'
  // CHECK: streams.cu:[[@LINE-4]]:3: note: kernel 'consume' launched here
  // CHECK: streams.cu:16:{{.*}} note: kernel 'fill' writes it here, as 'Out'
  // CHECK: streams.cu:[[@LINE-9]]:3: note: kernel 'fill' launched here
  // CHECK: hint: put cudaEventRecord(event, Producer) after the first, and cudaStreamWaitEvent(Consumer, event) before this
  cudaFree(Data);
  cudaStreamDestroy(Producer);
  cudaStreamDestroy(Consumer);
}

SCENARIO(waitBeforeRecord) {
  Device<int> Data(N);
  Pinned<int> Host(N);
  Stream A, B;
  Event Ready;
  fill<<<1, 256, 0, A>>>(Data, N);
  cudaStreamWaitEvent(B, Ready);
  cudaEventRecord(Ready, A);
  if (!Extra)
    cudaStreamWaitEvent(B, Ready);
  cudaMemcpyAsync(Host, Data, Bytes, Any, B);
  // CHECK: streams.cu:[[@LINE-1]]:3: error: cudaMemcpyAsync reads {{.*}} [cucheck-async-race]
}

SCENARIO(orderIsTransitive) {
  Device<int> Data(N);
  Stream A, B, C;
  cudaMemsetAsync(Data, 1, Bytes, A);
  order(A, B);
  order(Extra ? C : B, C);
  cudaMemsetAsync(Data, 2, Bytes, C);
  // CHECK: streams.cu:[[@LINE-1]]:3: error: cudaMemsetAsync writes {{.*}} [cucheck-async-race]
}

SCENARIO(legacyStreamOrdersBlockingOnes) {
  Device<int> Data(N);
  Stream A, B(Extra ? cudaStreamNonBlocking : cudaStreamDefault);
  Event Unused;
  cudaMemsetAsync(Data, 1, Bytes, A);
  cudaEventRecord(Unused, 0);
  cudaMemsetAsync(Data, 2, Bytes, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
}

WRITER(afterMemset)

SCENARIO(memsetDoesNotWait) {
  Device<int> Data(N);
  Stream S(Extra ? cudaStreamNonBlocking : cudaStreamDefault);
  cudaMemset(Data, 0, Bytes);
  afterMemset<<<1, 256, 0, S>>>(Data, N);
  // CHECK: error: kernel 'afterMemset' writes {{.*}} while cudaMemset may still be writing it [cucheck-async-race]
  // CHECK: within device memory, cudaMemset returns before it has finished
}

SCENARIO(blockingDownload) {
  Device<int> Data(N);
  Stream S(cudaStreamNonBlocking);
  int Host[N] = {};
  cudaMemcpy(Data, Host, Bytes, Any);
  fill<<<1, 256, 0, S>>>(Data, N);
  if (!Extra)
    cudaStreamSynchronize(S);
  cudaMemcpy(Host, Data, Bytes, Any);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  // CHECK: none created with cudaStreamNonBlocking
}

SCENARIO(perThreadStreams) {
  Device<int> Data(N);
  cudaMemsetAsync(Data, 1, Bytes, cudaStreamPerThread);
  std::thread([&] {
    cudaSetDevice(0);
    cudaMemsetAsync(Data, 2, Bytes, Extra ? cudaStreamPerThread : cudaStreamLegacy);
    // CHECK: streams.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
    // CHECK: which does not wait for another thread's default stream
  }).join();
}

WRITER(chunk)

SCENARIO(edgeOfChunks) {
  constexpr int Half = 1 << 18;
  Device<int> Data(2 * Half);
  Stream A, B;
  chunk<<<8, 128, 0, A>>>(Data, Half + Extra);
  chunk<<<64, 64, 0, B>>>(Data + Half, Half);
  // CHECK: error: kernel 'chunk' writes {{.*}} [cucheck-async-race]
  // CHECK: both touch element 262144
}

WRITER(everyOther)

SCENARIO(evenAndOdd) {
  Device<int> Data(2 * N + 2);
  Stream A, B;
  everyOther<<<2, 128, 0, A>>>(Data, N, 2);
  everyOther<<<2, 128, 0, B>>>(Data + 1 + Extra, N, 2);
  // CHECK: error: kernel 'everyOther' writes {{.*}} [cucheck-async-race]
}

__global__ void tile(char *Matrix, int Pitch) { Matrix[blockIdx.x * Pitch + threadIdx.x] = 1; }

SCENARIO(columnTiles) {
  Device<char> Matrix(64 * 99);
  Stream A, B, C;
  tile<<<64, 33, 0, A>>>(Matrix, 99);
  tile<<<64, 33, 0, B>>>(Matrix + 33, 99);
  cudaMemset2DAsync(Matrix + 66 - Extra, 99, 0, 33, 64, C);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  // CHECK: both touch byte 65
}

SCENARIO(boxes) {
  Device<char> Volume(16 * 16 * 16);
  Stream A, B;
  auto At = [&](int Offset) { return make_cudaPitchedPtr(Volume + Offset, 16, 16, 16); };
  cudaMemset3DAsync(At(0), 1, make_cudaExtent(16, 8, 16), A);
  cudaMemset3DAsync(At(16 * (8 - Extra) + 3 * 256 + 2), 2, make_cudaExtent(4, 8, 4), B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  // CHECK: both touch byte 882
}

__global__ void twice(float4 *Out, const float4 *In) { Out[threadIdx.x] = In[threadIdx.x]; }
WRITER(intoScratch)

SCENARIO(pipeline) {
  constexpr int Chunks = 12;
  Pinned<int> In(Chunks * N), Out(Chunks * N);
  Device<int> D(Chunks * N), Scratch(3 * N);
  Stream S[3];
  for (int I = 0; I < Chunks; ++I) {
    int *Own = Scratch + (Extra && I == 10 ? 0 : I % 3) * N;
    cudaMemcpyAsync(D + I * N, In + I * N, Bytes, Any, S[I % 3]);
    intoScratch<<<2, 128, 0, S[I % 3]>>>(Own, N);
    twice<<<1, N / 4, 0, S[I % 3]>>>((float4 *)(Out + I * N), (float4 *)(D + I * N));
  }
  // CHECK: error: kernel 'intoScratch' writes {{.*}} [cucheck-async-race]
}

__global__ void count(int *Bins, const int *Keys) { atomicAdd(Bins + Keys[threadIdx.x], 1); }

SCENARIO(atomicsAndReadsMix) {
  Device<int> Bins(4), Keys(N);
  Stream A, B;
  count<<<1, 64, 0, A>>>(Bins, Keys);
  count<<<1, 64, 0, B>>>(Bins, Keys);
  cudaMemsetAsync(Bins + 1 - Extra, 0, 4, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} kernel 'count' may still be updating it [cucheck-async-race]
}

__global__ void scatter(int *Out, const int *Owners, int Self) {
  if (Owners[threadIdx.x] & Self)
    Out[threadIdx.x] = Self;
}

SCENARIO(dataDecides) {
  Device<int> Out(64);
  Managed<int> Owners(64);
  for (int I = 0; I < 64; ++I)
    Owners[I] = I % 3 ? 1 : 2;
  Owners[40] |= 2 * Extra;
  Stream A, B;
  scatter<<<1, 64, 0, A>>>(Out, Owners, 1);
  scatter<<<1, 64, 0, B>>>(Out, Owners, 2);
  // CHECK: error: kernel 'scatter' writes {{.*}} [cucheck-async-race]
  // CHECK: both touch element 40
}

__constant__ int Weights[64];
__device__ int Partial[64];

__global__ void weigh(int *Out) { Out[threadIdx.x] = Weights[threadIdx.x]; }
__device__ __noinline__ void keep(int *At) { At[threadIdx.x] = 1; }
__global__ void stage(int Offset) { keep(Partial + Offset); }

SCENARIO(variables) {
  Device<int> Out(32);
  Pinned<int> Host(32);
  Stream A, B;
  weigh<<<1, 32, 0, A>>>(Out);
  cudaMemcpyToSymbolAsync(Weights, Host, 128, 128 - 4 * Extra, Any, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} writes 'Weights' while kernel 'weigh' may still be reading it [cucheck-async-race]
  cudaDeviceSynchronize();
  stage<<<1, 32, 0, A>>>(0);
  stage<<<1, 32, 0, B>>>(32 - Extra);
  // CHECK: error: kernel 'stage' writes 'Partial' {{.*}} [cucheck-async-race]
}

__global__ void produce(int *Data, int *Flag) {
  *Data = 42;
  __threadfence();
  atomicExch(Flag, 1);
}

__global__ void await(int *Data, int *Flag, bool Spins) {
  while (!atomicAdd(Flag, 0))
    if (!Spins)
      return;
  __threadfence();
  ++*Data;
}

__global__ void glance(int *Data, volatile int *Flag) {
  if (*Flag)
    ++*Data;
}

__global__ void awaitPlainly(int *Data, int *Flag) {
  while (!*Flag) {
    __nanosleep(100);
    __threadfence();
  }
  ++*Data;
}

__global__ void lastOneSums(int *Parts, int Own, unsigned *Arrived) {
  Parts[Own] = 1;
  __threadfence();
  if (atomicInc(Arrived, 9) == 1)
    Parts[2] = Parts[0] + Parts[1];
}

SCENARIO(kernelsCooperate) {
  Device<int> Data(8), Flags(4);
  Device<unsigned> Arrived(1);
  Stream A, B;
  produce<<<1, 1, 0, A>>>(Data, Flags);
  await<<<1, 1, 0, B>>>(Data, Flags, true);
  cudaMemsetAsync(Data, 0, 4, B);
  cudaStreamSynchronize(B);
  produce<<<1, 1, 0, A>>>(Data + 1, Flags + 1);
  glance<<<1, 1, 0, B>>>(Data + 1, Flags + 1);
  cudaDeviceSynchronize();
  produce<<<1, 1, 0, A>>>(Data + 2, Flags + 2);
  awaitPlainly<<<1, 1, 0, B>>>(Data + 2, Flags + 2);
  cudaDeviceSynchronize();
  lastOneSums<<<1, 1, 0, A>>>(Data + 4, 0, Arrived);
  lastOneSums<<<1, 1, 0, B>>>(Data + 4, 1, Arrived);
  EXPECT(Data.get(6) == 2);
}

SCENARIO(flagPolledByCopies) {
  Device<int> Data(N), Flag(1);
  Stream A, B;
  int Seen = 0, Host[N];
  produce<<<1, 1, 0, A>>>(Data, Flag);
  while (!Seen) {
    cudaMemcpyAsync(&Seen, Flag, 4, Any, B);
    cudaStreamSynchronize(B);
  }
  cudaMemcpyAsync(Host, Data, Bytes, Any, B);
  EXPECT(Host[0] == 42);
}

SCENARIO(freeOnAnotherStream) {
  Stream User, Other;
  // It keeps the pool mapped, so that the early free cannot kill the kernel.
  void *Anchor;
  cudaMallocAsync(&Anchor, 1, User);
  for (int Round = 0; Round < 3; ++Round) {
    int *Temporary;
    cudaMallocAsync(&Temporary, Bytes, User);
    fill<<<1, 256, 0, User>>>(Temporary, N);
    if (!Extra)
      order(User, Other);
    cudaFreeAsync(Temporary, Other);
    // CHECK: streams.cu:[[@LINE-1]]:5: error: cudaFreeAsync frees 'Temporary' while kernel 'fill' may still be writing it [cucheck-use-after-free]
  }
  cudaDeviceSynchronize();
  cudaFreeAsync(Anchor, User);
}

SCENARIO(freeOfPoolMemoryDoesNotWait) {
  Stream S;
  int *Temporary;
  cudaMallocAsync(&Temporary, Bytes, S);
  cudaMemsetAsync(Temporary, 0, Bytes, S);
  if (!Extra)
    cudaStreamSynchronize(S);
  cudaFree(Temporary);
  // CHECK: streams.cu:[[@LINE-1]]:3: error: cudaFree frees {{.*}} [cucheck-use-after-free]
}

// The blocks are too large for the quarantine, so their addresses come back.
SCENARIO(addressesAreReused) {
  Stream S[2];
  for (int Round = 0; Round < 4; ++Round) {
    int *Temporary;
    cudaMallocAsync(&Temporary, 300 << 20, S[Round % 2]);
    fill<<<1, 32, 0, S[Round % 2]>>>(Temporary, 32);
    cudaFreeAsync(Temporary, S[Round % 2]);
  }
}

WRITER(configured)

SCENARIO(launchWithConfiguration) {
  Device<int> Data(2 * N);
  Stream A, B;
  cudaLaunchConfig_t Config = {1, 256, 0, A};
  cudaLaunchKernelEx(&Config, configured, Data.Data, N, 1);
  cudaMemsetAsync(Data + N - Extra, 0, Bytes, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} kernel 'configured' may still be writing it [cucheck-async-race]
}

/// A graph of what \p Body gives to its stream.
template <typename Callable>
static cudaGraphExec_t capture(cudaStream_t S, Callable Body) {
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  cudaStreamBeginCapture(S, cudaStreamCaptureModeGlobal);
  Body();
  cudaStreamEndCapture(S, &Graph);
  cudaGraphInstantiate(&Exec, Graph, 0);
  cudaGraphDestroy(Graph);
  return Exec;
}

WRITER(branch)

SCENARIO(branchesOfAGraph) {
  Device<int> Data(2 * N);
  Stream A, B;
  cudaGraphExec_t Exec = capture(A, [&] {
    cudaMemsetAsync(Data, 0, 2 * Bytes, A);
    order(A, B);
    fill<<<1, 256, 0, A>>>(Data, N);
    branch<<<1, 256, 0, B>>>(Data + N - Extra, N);
    order(B, A);
    fill<<<1, 256, 0, A>>>(Data, 2 * N);
  });
  cudaGraphLaunch(Exec, A);
  cudaGraphLaunch(Exec, B);
  // CHECK: error: kernel 'branch' writes {{.*}} [cucheck-async-race]
  // CHECK: they are on branches of a graph that run side by side
  // CHECK: note: the graph is launched here
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(Exec);
}

SCENARIO(graphAgainstOthers) {
  Device<int> Data(2 * N);
  Pinned<int> Host(N);
  Stream A, B;
  cudaGraphExec_t Exec = capture(A, [&] {
    fill<<<1, 256, 0, A>>>(Data, N);
    cudaMemcpyAsync(Host, Data, Bytes, Any, A);
  });
  Host[0] = 1;
  cudaGraphLaunch(Exec, A);
  if (!Extra)
    cudaStreamSynchronize(A);
  Sink = Host[0];
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} while a graph's copy may still be writing it [cucheck-async-race]
  cudaGraphLaunch(Exec, A);
  cudaMemcpyAsync(Data + N, Data + N - 4 * Extra + 8 * !Extra, 16, Any, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} kernel 'fill' may still be writing it [cucheck-async-race]
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(Exec);
}

SCENARIO(updatedGraph) {
  Device<int> Data(2 * N);
  Stream A, B;
  cudaGraphExec_t Exec = capture(A, [&] { cudaMemsetAsync(Data, 0, Bytes, A); });
  cudaGraph_t Other;
  cudaGraphExecUpdateResultInfo Info;
  cudaStreamBeginCapture(A, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(Data + N, 0, Bytes, A);
  cudaStreamEndCapture(A, &Other);
  cudaGraphExecUpdate(Exec, Other, &Info);
  cudaGraphLaunch(Exec, A);
  cudaMemsetAsync(Data + Extra, 1, Bytes, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} [cucheck-async-race]
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(Exec);
  cudaGraphDestroy(Other);
}

WRITER(late)

// More launches than there is room to remember.
SCENARIO(longRun) {
  constexpr int Launches = 2600;
  Device<int> Data(Launches);
  Stream S[2];
  for (int I = 0; I < Launches; ++I)
    fill<<<1, 1, 0, S[I % 2]>>>(Data + I, 1);
  cudaDeviceSynchronize();
  late<<<1, 1, 0, S[0]>>>(Data, 1);
  late<<<1, 1, 0, S[1]>>>(Data + 1 - Extra, 1);
  // CHECK: error: kernel 'late' writes {{.*}} [cucheck-async-race]
}

__global__ void addHalves(float *Total, int *Largest) {
  auto *Bits = reinterpret_cast<unsigned *>(Total);
  for (unsigned Seen = *Bits, Expected = ~Seen; Seen != Expected;) {
    Expected = Seen;
    Seen = atomicCAS(Bits, Expected, __float_as_uint(__uint_as_float(Expected) + 0.5F));
  }
  if (int Own = threadIdx.x; Own == 31 && Own > *Largest)
    atomicMax(Largest, Own);
}

SCENARIO(compoundUpdates) {
  Device<float> Total(1);
  Device<int> Largest(1);
  Pinned<float> Host(1);
  Stream A, B;
  addHalves<<<1, 32, 0, A>>>(Total, Largest);
  if (!Extra) {
    addHalves<<<1, 32, 0, B>>>(Total, Largest);
    order(A, B);
  }
  cudaMemcpyAsync(Host, Total, sizeof(float), Any, B);
  // CHECK: streams.cu:[[@LINE-1]]:{{.*}} 'addHalves' may still be updating it [cucheck-async-race]
  cudaDeviceSynchronize();
  EXPECT(Host[0] == 32);
}

WRITER(alike)

SCENARIO(streamsOfOneName) {
  Device<int> Data(2);
  Stream S[2];
  for (int I = 0; I < 2; ++I)
    alike<<<1, 1, 0, S[I]>>>(Data + (Extra ? 0 : I), 1);
  // CHECK: error: kernel 'alike' writes {{.*}} [cucheck-async-race]
  // CHECK: hint: put cudaEventRecord(event, that stream) after the first, and cudaStreamWaitEvent(this stream, event)
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

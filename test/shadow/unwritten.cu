// A value that nothing has written may be moved, but not computed with.
//
// RUN: %cucheck --cucheck=init -O2 -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %go_on %fails %t.O2 bugs | %only_these
// RUN: %silent %t.O0
// RUN: %go_on %fails %t.O0 bugs | %only_these
// RUN: %fails %t.O2 Index | %only_these --check-prefix=HALT

#include "Inputs/Fresh.h"

#include <cuda_fp16.h>

__global__ void twice(const float *In, float *Out) {
  float Value = In[threadIdx.x];
  Out[threadIdx.x] = 2 * Value;
  // CHECK-LABEL: scenario ShortCopy
  // CHECK: :[[@LINE-2]]:{{.*}} use of element 40 of 'In', which nothing has written [cucheck-uninitialized-read]
  // CHECK: :[[@LINE-4]]:{{.*}} note: the value was read here
}
SCENARIO(ShortCopy) {
  Fresh<float> In(41);
  Buffer<float> Out(41);
  std::vector<float> Host(41, 1);
  cudaMemcpy(In, Host.data(), (41 - Extra) * sizeof(float), cudaMemcpyHostToDevice);
  twice<<<1, 41>>>(In, Out);
  EXPECT(Out.get(40) == 2);
}

__global__ void setBytes(char *Bytes, int Skipped) {
  if (threadIdx.x != Skipped)
    Bytes[threadIdx.x] = 1;
}
__global__ void isPositive(const int *Words, int *Out) {
  if (Words[threadIdx.x] > 0)
    Out[threadIdx.x] = 1;
  // CHECK-LABEL: scenario OneByte
  // CHECK: :[[@LINE-3]]:{{.*}} use of 1 byte in element 5 of 'Words'{{.*}} [cucheck-uninitialized-read]
  // CHECK: the unwritten part starts at byte 1 of the 4
}
SCENARIO(OneByte) {
  Fresh<int> Words(16);
  Buffer<int> Out(16);
  setBytes<<<1, 64>>>(reinterpret_cast<char *>(Words.Data), Extra ? 21 : -1);
  isPositive<<<1, 16>>>(Words, Out);
  EXPECT(Out.get(5) == 1);
}

__global__ void gather(const int *Indices, const int *Table, int *Out) {
  Out[threadIdx.x] = Table[Indices[threadIdx.x] % 4];
  // CHECK-LABEL: scenario Remainder
  // CHECK: :[[@LINE-2]]:{{.*}} use of element {{[0-3]}} of 'Indices'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Remainder) {
  Fresh<int> Indices(4);
  Buffer<int> Table(8), Out(4);
  if (!Extra)
    cudaMemset(Indices, 0, 4 * sizeof(int));
  gather<<<1, 4>>>(Indices, Table + 4, Out);
}

// The index is the mistake, and not the access that it leads out of bounds.
__global__ void lookUp(const int *Index, const int *Table, int *Out) {
  *Out = Table[*Index];
  // HALT: :[[@LINE-1]]:{{.*}} use of 'Index', which nothing has written [cucheck-uninitialized-read]
  // CHECK-LABEL: scenario Index
  // CHECK: :[[@LINE-3]]:{{.*}} use of 'Index', {{.*}} [cucheck-uninitialized-read]
  // CHECK: :[[@LINE-4]]:{{.*}} [cucheck-out-of-bounds]
}
SCENARIO(Index) {
  Fresh<int> Index(1);
  Buffer<int> Table(4), Out(1);
  if (!Extra)
    cudaMemset(Index, 0, sizeof(int));
  lookUp<<<1, 1>>>(Index, Table, Out);
}

// The state travels through a copy, a kernel, shared memory and a local array.
__global__ void move(const float4 *In, float4 *Out) { Out[threadIdx.x] = In[threadIdx.x]; }
__device__ float square(float X) { return X * X; }
// CHECK-LABEL: scenario Carried
// CHECK: :[[@LINE-2]]:{{.*}} use of element 31 of 'Tile'{{.*}} [cucheck-uninitialized-read]
__global__ void stage(const float *In, float *Out, int Count) {
  __shared__ float Tile[32];
  Tile[threadIdx.x] = In[threadIdx.x];
  __syncthreads();
  float Own[4], Sum = 0;
  for (int I = 0; I < 4; ++I)
    Own[I] = Tile[28 + I];
  for (int I = 0; I < Count; ++I)
    Sum += square(Own[I]);
  Out[threadIdx.x] = Sum;
}
SCENARIO(Carried) {
  Fresh<float> First(40);
  Buffer<float> Second(32), Third(32), Out(32);
  cudaMemset(First, 0, 32 * sizeof(float));
  cudaMemcpy(Second, First + 1, 32 * sizeof(float), cudaMemcpyDeviceToDevice);
  move<<<1, 8>>>(reinterpret_cast<float4 *>(Second.Data), reinterpret_cast<float4 *>(Third.Data));
  stage<<<1, 32>>>(Third, Out, 3 + Extra);
  EXPECT(Out.get() == 0);
}

__global__ void count(int *Total, bool Clears) {
  __shared__ int Own;
  if (Clears && !threadIdx.x)
    Own = 0;
  __syncthreads();
  atomicAdd(&Own, 1);
  // CHECK-LABEL: scenario Atomics
  // CHECK: :[[@LINE-2]]:{{.*}} atomic update of 'Own', which nothing has written [cucheck-uninitialized-read]
  __syncthreads();
  if (!threadIdx.x)
    atomicAdd(Total, Own);
  // CHECK: :[[@LINE-1]]:{{.*}} atomic update of 'Total', which nothing has written [cucheck-uninitialized-read]
}
__global__ void reset(int *Total) { atomicExch(Total, 0); }
SCENARIO(Atomics) {
  Fresh<int> Total(1);
  if (!Extra)
    reset<<<1, 1>>>(Total);
  count<<<3, 200>>>(Total, !Extra);
  int Result = 0;
  cudaMemcpy(&Result, Total, sizeof(int), cudaMemcpyDeviceToHost);
  EXPECT(Result == 600);
}

struct Record {
  char Tag;
  double Weight;
  short Rank;
  bool IsSet;
  unsigned Low : 3, High : 9;
};
__global__ void build(Record *Out, bool Whole) {
  Record &R = Out[threadIdx.x];
  R.Tag = 'a', R.Weight = 2, R.Low = 5;
  if (Whole)
    R.Rank = 1;
}
__global__ void shuffle(const Record *In, Record *Out) {
  __shared__ Record Staged[8];
  Staged[threadIdx.x] = In[threadIdx.x];
  __syncthreads();
  Record Own = Staged[7 - threadIdx.x];
  Out[threadIdx.x] = Own;
  Out[threadIdx.x].IsSet = In[0].IsSet;
}
__global__ void weigh(const Record *In, double *Out) {
  Record R = In[threadIdx.x];
  Out[threadIdx.x] = R.Tag + R.Weight + R.Low;
  Out[threadIdx.x] += R.Rank;
  // CHECK-LABEL: scenario Padding
  // CHECK: :[[@LINE-2]]:{{.*}} use of {{.*}} of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Padding) {
  Fresh<Record> First(8), Second(8);
  Buffer<double> Out(8);
  build<<<1, 8>>>(First, !Extra);
  shuffle<<<1, 8>>>(First, Second);
  weigh<<<1, 8>>>(Second, Out);
  EXPECT(Out.get() == 'a' + 8);
}

__noinline__ __device__ int sumOf(const int *Values, int Count) {
  return Count ? *Values + sumOf(Values + 1, Count - 1) : 0;
  // CHECK-LABEL: scenario Called
  // CHECK: :[[@LINE-2]]:{{.*}} use of element 8 of 'Dynamic'{{.*}} [cucheck-uninitialized-read]
}
__noinline__ __device__ void put(int *To, int Value) { *To = Value; }
__global__ void called(int *Out, int Count) {
  extern __shared__ int Dynamic[];
  put(Dynamic + threadIdx.x, 1);
  __syncthreads();
  Out[threadIdx.x] = sumOf(Dynamic, Count);
}
SCENARIO(Called) {
  Buffer<int> Out(8);
  called<<<2, 8, 9 * sizeof(int)>>>(Out, 8 + Extra);
  EXPECT(Out.get() == 8);
}

__global__ void addHalves(const __half *In, float *Out) {
  *Out = __half2float(In[0]) + fabsf(__half2float(In[1]));
  // CHECK-LABEL: scenario Halves
  // CHECK: :[[@LINE-2]]:{{.*}} use of element 1 of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Halves) {
  Fresh<__half> In(2);
  Buffer<float> Out(1);
  cudaMemset(In, 0, (2 - Extra) * sizeof(__half));
  addHalves<<<1, 1>>>(In, Out);
}

__global__ void increment(int *Values) {
  ++Values[threadIdx.x];
  // CHECK-LABEL: scenario Managed
  // CHECK: :[[@LINE-2]]:{{.*}} use of element 10 of 'Values'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Managed) {
  int *Values;
  cudaMallocManaged(&Values, 11 * sizeof(int));
  for (int I = 0; I < 11 - Extra; ++I)
    Values[I] = I;
  increment<<<1, 11>>>(Values);
  cudaDeviceSynchronize();
  EXPECT(Values[10] == 11);
  cudaFree(Values);
}

__global__ void sumRow(const float *Rows, size_t Pitch, int Width, float *Out) {
  for (int I = 0; I < Width; ++I)
    Out[threadIdx.x] += Rows[threadIdx.x * Pitch / sizeof(float) + I];
  // CHECK-LABEL: scenario Pitched
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Pitched) {
  float *Rows;
  size_t Pitch;
  Buffer<float> Out(3);
  cudaMallocPitch(&Rows, &Pitch, 5 * sizeof(float), 3);
  cudaMemset2D(Rows, Pitch, 0, 5 * sizeof(float), 3);
  sumRow<<<1, 3>>>(Rows, Pitch, 5 + Extra, Out);
  cudaFree(Rows);
}

__global__ void negate(int *Values) {
  Values[threadIdx.x] = -Values[threadIdx.x];
  // CHECK-LABEL: scenario Reused
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Reused) {
  cudaStream_t Stream;
  cudaStreamCreate(&Stream);
  for (int Round = 0; Round < 2; ++Round) {
    int *Values;
    cudaMallocAsync(&Values, 8 * sizeof(int), Stream);
    if (!Round || !Extra)
      cudaMemsetAsync(Values, 0, 8 * sizeof(int), Stream);
    negate<<<1, 8, 0, Stream>>>(Values);
    cudaFreeAsync(Values, Stream);
  }
  cudaStreamSynchronize(Stream);
  cudaStreamDestroy(Stream);
}

/// 32 elements, of which the last is unwritten if Extra is 1.
template <typename T>
static void runOn(void (*Kernel)(const T *, float *), int Extra) {
  Fresh<T> In(32);
  Buffer<float> Out(32);
  cudaMemset(In, 0, (32 - Extra) * sizeof(T));
  Kernel<<<1, 32>>>(In, Out);
}

__global__ void neighbour(const double *In, float *Out) {
  double Other = __shfl_xor_sync(~0U, In[threadIdx.x], 1);
  Out[threadIdx.x] = Other + 1;
  // CHECK-LABEL: scenario Shuffled
  // CHECK: :[[@LINE-2]]:{{.*}} use of element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
  // CHECK: thread (30,0,0)
  // CHECK: :[[@LINE-5]]:{{.*}} note: the value was read here
}
SCENARIO(Shuffled) { runOn(neighbour, Extra); }

__device__ int descend(int Value, int Depth) { return Depth ? 2 ^ descend(Value, Depth - 1) : Value + 1; }
// CHECK-LABEL: scenario Argument
// CHECK: :[[@LINE-2]]:{{.*}} use of element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
__global__ void argument(const int *In, float *Out) { Out[threadIdx.x] = descend(In[threadIdx.x], threadIdx.x % 3); }
SCENARIO(Argument) { runOn(argument, Extra); }

__noinline__ __device__ float3 fetch(const float3 *In) { return In[threadIdx.x]; }
__noinline__ __device__ void takeY(float3 From, float &To) { To = From.y; }
__global__ void result(const float3 *In, float *Out) {
  float Y;
  takeY(fetch(In), Y);
  Out[threadIdx.x] = Y + 1;
  // CHECK-LABEL: scenario Result
  // CHECK: :[[@LINE-2]]:{{.*}} element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Result) { runOn(result, Extra); }

__global__ void streamed(const float2 *In, float *Out) {
  Out[threadIdx.x] = __ldcs(In + threadIdx.x).y + 1;
  // CHECK-LABEL: scenario Streamed
  // CHECK: :[[@LINE-2]]:{{.*}} element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Streamed) { runOn(streamed, Extra); }

__global__ void shifted(const unsigned *In, float *Out) {
  reinterpret_cast<unsigned *>(Out)[threadIdx.x] = In[threadIdx.x] >> 8;
  // CHECK-LABEL: scenario Shifted
  // CHECK: :[[@LINE-2]]:{{.*}} element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Shifted) { runOn(shifted, Extra); }

__global__ void punned(const int *In, float *Out) {
  float Value;
  memcpy(&Value, In + threadIdx.x, sizeof(Value));
  Out[threadIdx.x] = Value + 1;
  // CHECK-LABEL: scenario Punned
  // CHECK: :[[@LINE-2]]:{{.*}} element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Punned) { runOn(punned, Extra); }

__global__ void printed(const int *In, float *) {
  if (threadIdx.x == 31)
    printf("the last is %d\n", In[31]);
  // CHECK-LABEL: scenario Printed
  // CHECK: :[[@LINE-2]]:{{.*}} element 31 of 'In'{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Printed) { runOn(printed, Extra); }

// The optimiser keeps the sum in a register, and reads the step just once.
__global__ void accumulate(int *__restrict__ Sums, const int *__restrict__ Step, int Count) {
  int Last = 0;
  for (int I = 0; I < Count; ++I) {
    Last = *Step;
    Sums[threadIdx.x] += I;
    // CHECK-LABEL: scenario Promoted
    // CHECK: :[[@LINE-2]]:{{.*}} element 31 of 'Sums'{{.*}} [cucheck-uninitialized-read]
  }
  Sums[threadIdx.x] += Last;
}
SCENARIO(Promoted) {
  Fresh<int> Sums(32);
  Buffer<int> Step(1);
  Step.set(0, 3);
  cudaMemset(Sums, 0, (32 - Extra) * sizeof(int));
  accumulate<<<1, 32>>>(Sums, Step, 9);
}

// These are correct either way.
// CHECK-LABEL: scenario AnyValue

/// What new memory looks like may also be written on purpose.
__global__ void echo(const unsigned *Seen, unsigned *Global, unsigned *Out) {
  __shared__ unsigned Words[32], Total;
  __shared__ unsigned char Bytes[32];
  unsigned I = threadIdx.x;
  Global[I] = Words[I] = *Seen;
  Bytes[I] = *Seen >> I % 4 * 8;
  if (!I)
    Total = 0;
  __syncthreads();
  atomicMax(&Total, *Seen);
  __syncthreads();
  Out[I] = Global[31 - I] + Words[31 - I] + Bytes[31 - I] + Total;

  __shared__ unsigned long long Wide[32];
  Wide[I] = 1ULL << 62 | *Seen;
  atomicMin(&Wide[I], (*Seen & 0xffULL) << 32);
  Out[I] += Wide[I] % 7;
}
SCENARIO(AnyValue) {
  Fresh<unsigned> Half(2), Seen(1), Global(32), Out(32);
  unsigned Host[2];
  cudaMemset(Half, 0, sizeof(unsigned));
  cudaMemcpy(Host, Half, sizeof(Host), cudaMemcpyDeviceToHost);
  // No check follows a value through assembly.
  asm volatile("" : "=r"(Host[0]) : "0"(Host[1]));
  cudaMemcpy(Seen, Host, sizeof(unsigned), cudaMemcpyHostToDevice);
  echo<<<1, 32>>>(Seen, Global, Out);

  Host[1] = Host[0];
  EXPECT(Host[1] % 2);
  cudaMemcpy(Half, Seen, sizeof(unsigned), cudaMemcpyDeviceToDevice);
  cudaMemcpy(Host, Half, sizeof(Host), cudaMemcpyDeviceToHost);
  EXPECT(Host[0] % 2);
}

__global__ void invert(unsigned char *Bytes) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  Bytes[I] = 255 - Bytes[I];
}
SCENARIO(UnseenWriters) {
  constexpr int Count = 256 * 67;
  unsigned char *Mapped;
  Fresh<unsigned char> Device(Count);
  cudaMallocHost(&Mapped, Count);
  for (int I = 0; I < Count; ++I)
    Mapped[I] = I % 2 ? I / 67 : I * I / 7;
  // A graph's copy is not followed, any more than a library's kernel is.
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Ready;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(Device, Mapped, Count, cudaMemcpyHostToDevice, Stream);
  invert<<<67, 256, 0, Stream>>>(Device);
  invert<<<67, 256, 0, Stream>>>(Mapped);
  cudaStreamEndCapture(Stream, &Graph);
  cudaGraphInstantiate(&Ready, Graph);
  cudaGraphLaunch(Ready, Stream);
  cudaStreamSynchronize(Stream);
  EXPECT(Mapped[0] == 255);
  cudaGraphExecDestroy(Ready);
  cudaGraphDestroy(Graph);
  cudaStreamDestroy(Stream);
  cudaFreeHost(Mapped);
}

// The optimiser would compute the product in all threads, and then choose.
__global__ void guarded(float *Out, int Count) {
  __shared__ float Values[32];
  if (threadIdx.x < Count)
    Values[threadIdx.x] = 1;
  __syncthreads();
  float Own = Values[threadIdx.x];
  Out[threadIdx.x] = threadIdx.x < Count ? Own * 3 : __shfl_sync(1U << threadIdx.x, Own, threadIdx.x);
}
SCENARIO(Guarded) {
  Buffer<float> Out(32);
  guarded<<<1, 32>>>(Out, 5);
  EXPECT(Out.get(4) == 3);
}

__noinline__ __device__ float choose(float First, float Second, bool TakesFirst) {
  return TakesFirst ? First : 2 * Second;
}
__global__ void parts(__half2 *Pair, Record *Records, float *Values) {
  Pair->x = 2;
  Values[0] = __low2float(*Pair);
  Records[1].Rank = Records[0].High;
  Values[1] = choose(Values[2], 1, !threadIdx.x);
}
SCENARIO(Parts) {
  Fresh<__half2> Pair(1);
  Fresh<Record> Records(2);
  Fresh<float> Values(3);
  parts<<<1, 1>>>(Pair, Records, Values);
}

// The padding of a temporary is undefined to the optimiser.
struct Spaced {
  float Weight;
  bool IsValid;
};
__global__ void storeSpaced(float *Out) {
  __shared__ Spaced All[32];
  All[threadIdx.x] = Spaced{2, true};
  __syncthreads();
  Out[threadIdx.x] = All[31 - threadIdx.x].Weight;
}
SCENARIO(UndefinedPadding) {
  Buffer<float> Out(32);
  storeSpaced<<<1, 32>>>(Out);
  EXPECT(Out.get() == 2);
}

__global__ void sumBytes(int *Out, const unsigned *Word, int Count) {
  unsigned Bytes = *Word;
  for (int I = 0; I < Count; ++I)
    *Out += Bytes >> 8 * I & 255;
  // CHECK: unwritten.cu:[[@LINE-1]]:{{.*}} [cucheck-uninitialized-read]
}
SCENARIO(BytesOfAWord) {
  Fresh<unsigned> Word(1);
  Buffer<int> Out(1);
  cudaMemset(Word, 2, 3);
  sumBytes<<<1, 1>>>(Out, Word, 3 + Extra);
  EXPECT(Out.get() == 6);
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// Host code may fetch and move a value that nothing has written, but not use it.
//
// RUN: %cucheck --cucheck=init -O2 -g -fverify-intermediate-code %s -o %t.O2
// RUN: %cucheck --cucheck=all -O0 -g -fverify-intermediate-code %s -o %t.O0
// RUN: %silent %t.O2
// RUN: %go_on %fails %t.O2 bugs | %only_these
// RUN: %silent %t.O0
// RUN: %go_on %fails %t.O0 bugs | %only_these

#include "Inputs/Fresh.h"

#include <algorithm>
#include <cuda_fp16.h>
#include <numeric>
#include <sstream>

static volatile double Sink;
constexpr cudaMemcpyKind Down = cudaMemcpyDeviceToHost;

template <typename T>
__global__ void setOnes(T *Out, int Count) {
  if (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count)
    Out[I] = 1;
}

/// Count elements, of which the first Written are 1.
template <typename T>
static std::vector<T> fetch(int Count, int Written) {
  Fresh<T> Device(Count);
  setOnes<T><<<Count / 64 + 1, 64>>>(Device, Written);
  std::vector<T> Host(Count);
  cudaMemcpy(Host.data(), Device, Count * sizeof(T), Down);
  return Host;
}

__global__ void produce(const int *Input, int *Output) { Output[threadIdx.x] = 7; }
SCENARIO(Swapped) {
  int *First, Host[64];
  Fresh<int> Second(64);
  cudaMalloc(&First, sizeof(Host));
  produce<<<1, 3>>>(Extra ? First : Second, Extra ? Second : First);
  cudaMemcpy(Host, First, sizeof(Host), Down);
  cudaFree(First);
  Sink = Host[2] + 1;
  // CHECK-LABEL: scenario Swapped
  // CHECK: :[[@LINE-2]]:18: error: host code uses element 2 of 'First', which nothing has written [cucheck-uninitialized-read]
  // CHECK: :[[@LINE-5]]:3: note: fetched here by cudaMemcpy
  // CHECK: :[[@LINE-7]]:{{.*}} note: produce({{.*}}), launched here, had it as 'Input', but never writes to that
  // CHECK: :[[@LINE-9]]:3: note: 'First' allocated here by cudaMalloc
  // CHECK: hint: are the kernel's arguments in the right order?
}

SCENARIO(LastOfMany) {
  int Wrong = 0;
  for (float Each : fetch<float>(20000, 20000 - Extra))
    Wrong += Each != 1;
  // CHECK-LABEL: scenario LastOfMany
  // CHECK: :[[@LINE-2]]:{{.*}} uses element 19999 of {{.*}} [cucheck-uninitialized-read]
  // CHECK: but left these bytes unwritten
  EXPECT(!Wrong);
}

SCENARIO(Narrow) {
  std::vector<unsigned char> Bytes = fetch<unsigned char>(50, 22 - Extra);
  int Widened = Bytes[21];
  Sink = Widened + 1;
  // CHECK-LABEL: scenario Narrow
  // CHECK: :[[@LINE-2]]:{{.*}} uses element 21 of {{.*}} [cucheck-uninitialized-read]
  Sink = fetch<short>(9, 9 - Extra)[8] * 2;
  // CHECK: :[[@LINE-1]]:{{.*}} uses element 8 of {{.*}} [cucheck-uninitialized-read]
}

SCENARIO(Halves) {
  for (__half Each : fetch<__half>(12, 12 - Extra))
    Sink = __half2float(Each);
  // CHECK-LABEL: scenario Halves
  // CHECK: fetched.cu:[[@LINE-2]]:{{.*}} uses element 11 of {{.*}} [cucheck-uninitialized-read]
}

SCENARIO(Flag) {
  Fresh<bool> Found(1);
  setOnes<bool><<<1, 1>>>(Found, 1 - Extra);
  alignas(4) bool Host[2];
  cudaMemcpy(Host + 1, Found, 1, Down);
  if (Host[1])
    Sink = 1;
  // CHECK-LABEL: scenario Flag
  // CHECK: :[[@LINE-3]]:{{.*}} host code uses 'Found', {{.*}} [cucheck-uninitialized-read]
}

SCENARIO(Index) {
  static const int Table[4] = {4, 5, 6, 7};
  Sink = Table[fetch<int>(2, 2 - Extra)[1] & 3];
  // CHECK-LABEL: scenario Index
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-uninitialized-read]
}

SCENARIO(InLibrary) {
  std::vector<double> Host = fetch<double>(10, 10 - Extra);
  Sink = std::accumulate(Host.begin(), Host.end(), 0.0);
  // CHECK-LABEL: scenario InLibrary
  // CHECK: fetched.cu:[[@LINE-2]]:{{.*}} uses element 9 of {{.*}} [cucheck-uninitialized-read]
}

struct Record {
  char Tag;
  double Weight;
  short Rank;
  unsigned Low : 3;
};
__global__ void build(Record *Out, int Count, bool HasRank) {
  if (threadIdx.x >= Count)
    return;
  Record &R = Out[threadIdx.x];
  R.Tag = threadIdx.x, R.Weight = 2, R.Low = 5;
  if (HasRank)
    R.Rank = 1;
}
static std::vector<Record> fetchRecords(int Written, bool HasRank) {
  Fresh<Record> Device(256);
  build<<<1, 256>>>(Device, Written, HasRank);
  std::vector<Record> Host(256);
  cudaMemcpy(Host.data(), Device, 256 * sizeof(Record), Down);
  return Host;
}
__attribute__((noinline)) static double weigh(Record R) { return R.Tag + R.Weight + R.Low; }
SCENARIO(Member) {
  std::vector<Record> Host = fetchRecords(256, !Extra);
  std::sort(Host.begin(), Host.end(), [](Record A, Record B) { return A.Tag < B.Tag; });
  for (Record Each : Host)
    Sink = weigh(Each);
  for (const Record &Each : fetchRecords(256, !Extra))
    Sink = Each.Rank + 1;
  // CHECK-LABEL: scenario Member
  // CHECK: :[[@LINE-2]]:{{.*}} uses 2 bytes in element {{.*}} [cucheck-uninitialized-read]
  // CHECK: the unwritten part starts at byte 16 of the 24 in each 'Record'
}

__attribute__((noinline)) static float pick(const float *From, int Index) { return From[Index]; }
__attribute__((noinline)) static void put(float *To, float Value) { *To = Value; }
SCENARIO(Moved) {
  std::vector<float> Host = fetch<float>(40, 39);
  std::vector<float> Copy = Host;
  float Reversed[40], Last;
  for (int I = 0; I < 40; ++I)
    put(Reversed + I, pick(Copy.data(), 39 - I));
  cudaMemcpy(&Last, Reversed + 1 - Extra, sizeof(Last), cudaMemcpyHostToHost);
  Sink = Last * 2;
  // CHECK-LABEL: scenario Moved
  // CHECK: :[[@LINE-2]]:{{.*}} uses element 39 of {{.*}} [cucheck-uninitialized-read]
}

// A small struct is returned in a pair of registers.
struct Found {
  double Distance;
  int Index;
};
__global__ void search(Found *Out, bool SetsIndex) {
  Out->Distance = 1;
  if (SetsIndex)
    Out->Index = 2;
}
__attribute__((noinline)) static Found fetchOne(const Found *From) {
  Found Own;
  cudaMemcpy(&Own, From, sizeof(Own), Down);
  return Own;
}
SCENARIO(Returned) {
  Fresh<Found> Device(1);
  search<<<1, 1>>>(Device, !Extra);
  Found Own = fetchOne(Device);
  Sink = Own.Distance + 1;
  Sink = Own.Index + 1;
  // CHECK-LABEL: scenario Returned
  // CHECK: :[[@LINE-2]]:{{.*}} uses 4 bytes in 'From', {{.*}} [cucheck-uninitialized-read]
}

__attribute__((noinline)) int rankOf(Record R) { return R.Rank + 1; }
// CHECK-LABEL: scenario ByValue
// CHECK: :[[@LINE-2]]:{{.*}} in element 9 of {{.*}} [cucheck-uninitialized-read]
SCENARIO(ByValue) { Sink = rankOf(fetchRecords(256, !Extra)[9]); }

SCENARIO(Rows) {
  Fresh<int> Device(3 * 32);
  int *Host;
  cudaStream_t Stream;
  cudaStreamCreate(&Stream);
  cudaMallocHost(&Host, 3 * 5 * sizeof(int));
  cudaMemset2DAsync(Device, 32 * sizeof(int), 0, 4 * sizeof(int), 3, Stream);
  cudaMemcpy2DAsync(Host, 5 * sizeof(int), Device, 32 * sizeof(int), 5 * sizeof(int), 3, Down, Stream);
  cudaStreamSynchronize(Stream);
  Sink = Host[2 * 5 + 3 + Extra] > 0;
  // CHECK-LABEL: scenario Rows
  // CHECK: :[[@LINE-2]]:{{.*}} uses element 68 of 'Device', {{.*}} [cucheck-uninitialized-read]
  // CHECK: note: fetched here by cudaMemcpy2DAsync
  // CHECK: hint: no recent launch was given this buffer
  cudaStreamDestroy(Stream);
  cudaFreeHost(Host);
}

SCENARIO(Managed) {
  int *Values;
  cudaMallocManaged(&Values, 11 * sizeof(int));
  setOnes<<<1, 64>>>(Values, 11 - Extra);
  cudaDeviceSynchronize();
  Sink = Values[10] + 1;
  // CHECK-LABEL: scenario Managed
  // CHECK: :[[@LINE-2]]:{{.*}} uses element 10 of 'Values', {{.*}} [cucheck-uninitialized-read]
  cudaFree(Values);
}

SCENARIO(Printed) {
  std::vector<int> Host = fetch<int>(8, 7);
  char Text[16];
  std::ostringstream Stream;
  std::snprintf(Text, sizeof(Text), "%d", Host[6 + Extra]);
  // CHECK-LABEL: scenario Printed
  // CHECK: :[[@LINE-2]]:{{.*}} [cucheck-uninitialized-read]
  Stream << Host[6 + Extra];
  // CHECK: :[[@LINE-1]]:{{.*}} [cucheck-uninitialized-read]
  EXPECT(Stream.str() == Text);
}

// Padding may be written out and compared, and whole elements may not.
SCENARIO(Ranges) {
  std::vector<Record> Host = fetchRecords(256 - Extra, true), Copy = Host;
  std::FILE *File = std::tmpfile();
  std::fwrite(Host.data(), sizeof(Record), 256, File);
  // CHECK-LABEL: scenario Ranges
  // CHECK: :[[@LINE-2]]:{{.*}} host code writes out {{.*}} [cucheck-uninitialized-read]
  std::fclose(File);
  Sink = std::memcmp(Host.data(), Copy.data(), 256 * sizeof(Record));
  // CHECK: :[[@LINE-1]]:{{.*}} host code compares {{.*}} [cucheck-uninitialized-read]
  ++Copy[3].Tag;
  Sink = std::memcmp(Host.data(), Copy.data(), 256 * sizeof(Record));
}

__global__ void increment(int *Values) {
  ++Values[threadIdx.x];
  // CHECK-LABEL: scenario Uploaded
  // CHECK: :[[@LINE-2]]:{{.*}} use of element 20 of 'Values', {{.*}} [cucheck-uninitialized-read]
}
SCENARIO(Uploaded) {
  Buffer<int> Device(21);
  cudaMemcpy(Device, fetch<int>(21, 20).data(), 21 * sizeof(int), cudaMemcpyHostToDevice);
  increment<<<1, 20 + Extra>>>(Device);
}

// The rest are correct either way.
// CHECK-LABEL: scenario Overwritten

SCENARIO(Overwritten) {
  std::vector<unsigned char> Host = fetch<unsigned char>(4 * 256, 0);
  for (int I = 0; I < 256; ++I)
    Host[4 * I] = I;
  for (int I = 0; I < 256; ++I)
    EXPECT(Host[4 * I] == I);

  // The C library is unchecked.
  std::FILE *File = std::tmpfile();
  for (int I = 0; I < 256; ++I)
    std::fputc(I, File);
  std::rewind(File);
  Host = fetch<unsigned char>(4 * 257, 0);
  for (int I = 0; I < 256; ++I)
    EXPECT(std::fread(&Host[4 * I + 4], 1, 1, File) && Host[4 * I + 4] == I);
  std::fclose(File);
}

// A byte that is written may equal the one that it replaces.
__global__ void setTags(Record *Out) { Out[threadIdx.x].Tag = threadIdx.x; }
SCENARIO(AnyByte) {
  Fresh<Record> Device(256);
  Record *Shared, Host[256];
  cudaMallocManaged(&Shared, sizeof(Host));
  setTags<<<1, 256>>>(Device);
  setTags<<<1, 256>>>(Shared);
  cudaMemcpy(Host, Device, sizeof(Host), Down);
  for (int I = 0; I < 256; ++I)
    EXPECT(Host[I].Tag == static_cast<char>(I) && Shared[I].Tag == Host[I].Tag);
  cudaFree(Shared);
}

template <typename T>
struct ManagedAllocator {
  using value_type = T;
  ManagedAllocator() = default;
  template <typename Other>
  ManagedAllocator(const ManagedAllocator<Other> &) {}
  T *allocate(size_t Count) {
    T *New;
    cudaMallocManaged(&New, Count * sizeof(T));
    return New;
  }
  void deallocate(T *Old, size_t) { cudaFree(Old); }
};
SCENARIO(SingleBits) {
  std::vector<bool, ManagedAllocator<bool>> Bits;
  for (int I = 0; I < 130; ++I) {
    Bits.push_back(I % 3);
    EXPECT(Bits.back() == (I % 3 != 0));
  }
}

// The optimiser would multiply all elements, and then choose.
SCENARIO(Guarded) {
  std::vector<int> Host = fetch<int>(64, 5);
  volatile int Limit = 5;
  int Count = Limit, Sum = 0;
  for (int I = 0; I < 64; ++I) {
    int Own = Host[I];
    Sum += I < Count ? 3 * Own : 0;
  }
  EXPECT(Sum == 15);
}

SCENARIO(MemoryIsReused) {
  for (int Round = 0; Round < 300; ++Round) {
    std::vector<unsigned char> Host = fetch<unsigned char>(7, Round % 7);
    Host = {};
    Host.assign(7, Round);
    EXPECT(std::accumulate(Host.begin(), Host.end(), 0) == Round % 256 * 7);
  }
}

int main(int Argc, char **Argv) { return runScenarios(Argc, Argv); }

// The start of every generated program.

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

using Byte = unsigned char;
using Long = long long;
using Size = unsigned long long;

template <typename T>
struct View {
  int Tag;
  T *Data;
};

template <typename T>
__attribute__((noinline)) View<T> viewOf(T *Data, int Offset) {
  return {1, Data + Offset};
}

template <typename T>
__global__ void storePointer(T **Table, T *Data, int Offset) {
  *Table = Data + Offset;
}

template <typename T, int Count>
struct Holder {
  T Before;
  T Items[Count];
  T After;
};

template <typename T>
struct HeapBlock {
  T *Data;
  __device__ explicit HeapBlock(int Count) : Data(static_cast<T *>(malloc(Count * sizeof(T)))) {}
  __device__ ~HeapBlock() { free(Data); }
};

template <typename T>
__host__ __device__ T make(unsigned Seed) {
  return static_cast<T>(Seed * 37 % 251 * 0.37f);
}
template <>
__host__ __device__ float4 make<float4>(unsigned Seed) {
  return {make<float>(Seed), make<float>(Seed + 1), make<float>(Seed + 2), make<float>(Seed + 3)};
}

__device__ unsigned threadNumber() { return threadIdx.y * blockDim.x + threadIdx.x; }

/// Depends on every value that a thread reads, and on how each multiply-add was rounded.
struct Digest {
  unsigned Bits = 1;
  float Real = 0.1f;

  template <typename T>
  __device__ void add(T Value) {
    Bits = Bits * 31 + static_cast<unsigned>(Value);
    Real = Real * 0.7f + static_cast<float>(Value);
  }
  __device__ void add(float4 Value) { add(Value.x * Value.y + Value.z * Value.w); }

  template <typename T>
  __device__ T next() {
    return make<T>(Bits += 3);
  }
  template <typename T>
  __device__ T mix(T Value) {
    add(Value);
    return next<T>();
  }
  __device__ void store(unsigned *Out) const {
    unsigned Block = blockIdx.y * gridDim.x + blockIdx.x;
    Out[Block * blockDim.x * blockDim.y + threadNumber()] = Bits ^ __float_as_uint(Real);
  }
};

template <typename T>
__device__ void fillAlone(T *Data, int Count) {
  for (int I = 0; I < Count; ++I)
    Data[I] = make<T>(I + threadIdx.x);
}

template <typename T>
__device__ void fillTogether(T *Data, int Count) {
  for (int I = threadNumber(); I < Count; I += blockDim.x * blockDim.y)
    Data[I] = make<T>(I + blockIdx.x);
  __syncthreads();
}

template <typename T>
__device__ void addTogether(Digest &Sum, const T *Data, int Count) {
  __syncthreads();
  for (int I = threadNumber(); I < Count; I += blockDim.x * blockDim.y)
    Sum.add(Data[I]);
}

void require(cudaError_t Error) {
  if (Error == cudaSuccess)
    return;
  fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(Error));
  exit(1);
}

template <typename T>
void fill(T &Value, unsigned Seed) {
  Value = make<T>(Seed);
}
template <typename T, int Count>
void fill(Holder<T, Count> &Value, unsigned Seed) {
  for (T &Item : Value.Items)
    fill(Item, Seed++);
}

/// One launch, with fresh memory, of which it hashes all that the kernel can write.
struct Launch {
  int InGraph, Unwritten, A, B, N;
  unsigned U;
  Long W;
  dim3 Grid, Block;
  size_t SharedBytes = 0;
  cudaStream_t Stream = nullptr;
  std::vector<int> Counts, Offsets;
  std::vector<void *> Allocations;
  std::vector<std::pair<void *, size_t>> Results;
  Size Hash = 0;

  template <typename T>
  static std::vector<T> values(size_t Count) {
    std::vector<T> Values(Count);
    for (size_t I = 0; I < Count; ++I)
      fill(Values[I], I);
    return Values;
  }

  template <typename T>
  T *allocate(size_t Count) {
    T *Data = nullptr;
    require(cudaMalloc(&Data, Count * sizeof(T)));
    Allocations.push_back(Data);
    return Data;
  }

  template <typename T>
  T *input(const std::vector<T> &Values) {
    T *Data = allocate<T>(Values.size());
    require(cudaMemcpy(Data, Values.data(), Values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return Data;
  }

  template <typename T>
  T **tableByKernel(T *Data, int Offset) {
    T **Table = allocate<T *>(1);
    storePointer<<<1, 1>>>(Table, Data, Offset);
    return Table;
  }

  template <typename T>
  T *buffer(size_t Count, bool IsWritten = true) {
    if (!IsWritten)
      return allocate<T>(Count);
    T *Data = input(values<T>(Count));
    Results.emplace_back(Data, Count * sizeof(T));
    return Data;
  }

  unsigned *output() { return buffer<unsigned>(Grid.x * Grid.y * Block.x * Block.y); }

  template <typename T, size_t Count>
  void symbol(T (&Variable)[Count]) {
    require(cudaMemcpyToSymbol(Variable, values<T>(Count).data(), sizeof(Variable)));
    void *Address = nullptr;
    require(cudaGetSymbolAddress(&Address, Variable));
    Results.emplace_back(Address, sizeof(Variable));
  }

  void replay(const std::function<void()> &Start) {
    cudaGraph_t Graph;
    cudaGraphExec_t Executable;
    require(cudaStreamCreate(&Stream));
    require(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
    Start();
    require(cudaStreamEndCapture(Stream, &Graph));
    require(cudaGraphInstantiate(&Executable, Graph));
    require(cudaGraphLaunch(Executable, Stream));
    require(cudaStreamSynchronize(Stream));
    require(cudaGraphExecDestroy(Executable));
    require(cudaGraphDestroy(Graph));
    require(cudaStreamDestroy(Stream));
  }

  void run(const std::function<void()> &Start) {
    InGraph ? replay(Start) : Start();
    require(cudaGetLastError());
    require(cudaDeviceSynchronize());
    for (auto [Data, Bytes] : Results) {
      std::vector<Byte> Copy(Bytes);
      require(cudaMemcpy(Copy.data(), Data, Bytes, cudaMemcpyDeviceToHost));
      for (Byte Each : Copy)
        Hash = Hash * 1099511628211 + Each;
    }
    for (void *Data : Allocations)
      require(cudaFree(Data));
  }
};

int readNumber() {
  int Number;
  if (scanf("%d", &Number) != 1)
    abort();
  return Number;
}

/// Makes one launch for each line of the input, and prints its hash.
void runLaunches(const std::map<std::string, void (*)(Launch &)> &Launchers) {
  for (char Name[32]; scanf("%31s", Name) == 1;) {
    Launch L;
    L.InGraph = readNumber();
    L.Unwritten = readNumber();
    for (unsigned *Extent : {&L.Grid.x, &L.Grid.y, &L.Block.x, &L.Block.y})
      *Extent = readNumber();
    for (int *Argument : {&L.A, &L.B, &L.N})
      *Argument = readNumber();
    L.U = readNumber();
    L.W = readNumber();
    for (int Arrays = readNumber(); Arrays; --Arrays) {
      L.Counts.push_back(readNumber());
      L.Offsets.push_back(readNumber());
    }
    Launchers.at(Name)(L);
    printf("%s %016llx\n", Name, L.Hash);
  }
}

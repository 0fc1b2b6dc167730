// Streams, events and memory that the scenarios of races share.

#include "../../Inputs/Scenarios.h"

/// Zeroed, and waited for.
template <typename T>
struct Device : Buffer<T> {
  explicit Device(size_t Count) : Buffer<T>(Count) { cudaDeviceSynchronize(); }
};

template <typename T, bool IsManaged>
struct Shared {
  T *Data = nullptr;

  explicit Shared(size_t Count) {
    IsManaged ? cudaMallocManaged(&Data, Count * sizeof(T))
              : cudaMallocHost(&Data, Count * sizeof(T));
    std::memset(static_cast<void *>(Data), 0, Count * sizeof(T));
  }
  Shared(const Shared &) = delete;
  ~Shared() { IsManaged ? cudaFree(Data) : cudaFreeHost(Data); }
  operator T *() const { return Data; }
};

template <typename T>
using Managed = Shared<T, true>;
template <typename T>
using Pinned = Shared<T, false>;

struct Stream {
  cudaStream_t Handle;

  explicit Stream(unsigned Flags = cudaStreamDefault) {
    cudaStreamCreateWithFlags(&Handle, Flags);
  }
  Stream(const Stream &) = delete;
  ~Stream() { cudaStreamDestroy(Handle); }
  operator cudaStream_t() const { return Handle; }
};

struct Event {
  cudaEvent_t Handle;

  Event() { cudaEventCreate(&Handle); }
  Event(const Event &) = delete;
  ~Event() { cudaEventDestroy(Handle); }
  operator cudaEvent_t() const { return Handle; }
};

inline void order(cudaStream_t First, cudaStream_t Second) {
  Event Between;
  cudaEventRecord(Between, First);
  cudaStreamWaitEvent(Second, Between);
}

constexpr int N = 1024;
constexpr size_t Bytes = N * sizeof(int);
constexpr cudaMemcpyKind Any = cudaMemcpyDefault;

/// Keeps the optimiser from dropping a read.
inline volatile int Sink;

// What every part of the CPU device uses.

#ifndef CUCHECK_CPU_SUPPORT_H
#define CUCHECK_CPU_SUPPORT_H

#include "cucheck/abi/Cpu.h"
#include "support/Basics.h"
#include "support/Text.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <cuda_runtime_api.h>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cucheck::cpu {

using namespace abi::cpu;
using cucheck::addressOf, cucheck::cat, cucheck::holds, cucheck::Locked;
using Clock = std::chrono::steady_clock;

/// Thrown to fail the CUDA call that is under way.
struct Failure {
  cudaError_t Code;
};

inline void require(bool Holds, cudaError_t Otherwise = cudaErrorInvalidValue) {
  if (!Holds)
    throw Failure{Otherwise};
}

/// What a pointer parameter points to; it must not be null.
template <typename T> T &deref(T *Pointer) {
  require(Pointer);
  return *Pointer;
}

inline char *pointerTo(uint64_t Address) {
  return reinterpret_cast<char *>(Address);
}

constexpr uint64_t alignUp(uint64_t Value, uint64_t Alignment) {
  return (Value + Alignment - 1) / Alignment * Alignment;
}

/// Prints \p Message and ends the program as a cucheck error does.
[[noreturn]] void stop(const std::string &Message);

/// Runs \p Task on another thread. It never waits for another task to end.
void runInBackground(std::function<void()> Task);

/// As on a GPU, what kernels print appears when the host next waits.
void flushKernelOutput();

/// The objects that the program has handles for. A handle is a number that is
/// never used again, so that a stale one is an error and not a crash.
template <typename T, typename Handle, cudaError_t IfUnknown> class Handles {
public:
  Handle add(std::shared_ptr<T> Object) {
    std::lock_guard Lock(Mutex);
    auto New = reinterpret_cast<Handle>(Last += 16);
    Objects[New] = std::move(Object);
    return New;
  }
  std::shared_ptr<T> get(Handle Which) {
    std::lock_guard Lock(Mutex);
    auto Found = Objects.find(Which);
    require(Found != Objects.end(), IfUnknown);
    return Found->second;
  }
  std::shared_ptr<T> remove(Handle Which) {
    std::shared_ptr<T> Object = get(Which);
    std::lock_guard Lock(Mutex);
    Objects.erase(Which);
    return Object;
  }
  void clear() {
    std::map<Handle, std::shared_ptr<T>> Old;
    std::lock_guard Lock(Mutex);
    Old.swap(Objects);
  }

private:
  std::mutex Mutex;
  std::map<Handle, std::shared_ptr<T>> Objects;
  uintptr_t Last = 0x1000;
};

//===-- Options.cpp -------------------------------------------------------===//

struct Options {
#define CUCHECK_CPU_OPTION(Member, Name, Default, ...)                         \
  uint64_t Member = Default;
#include "Options.def"
  Options();
};

inline const Options &options() { return singleton<Options>(); }

} // namespace cucheck::cpu

#endif

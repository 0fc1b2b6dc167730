// The device's one context.

#ifndef CUCHECK_CPU_DEVICE_CONTEXT_H
#define CUCHECK_CPU_DEVICE_CONTEXT_H

#include "Support.h"

namespace cucheck::cpu {

class Context {
public:
  /// Creates the context if there is none; throws its error if it has failed.
  void enter();
  /// 0 if there is no context. Each new context gets a new id.
  uint64_t id() const { return Id; }
  void reset();

  /// \p Which is a cudaLimit or a CUlimit: they have the same values.
  size_t limit(unsigned Which);
  void setLimit(unsigned Which, size_t Value);

  std::atomic<unsigned> Flags{cudaDeviceMapHost};

private:
  std::mutex Mutex;
  using LimitValues = std::map<unsigned, size_t>;
  const LimitValues DefaultLimits = {{cudaLimitStackSize, 1024},
                                     {cudaLimitPrintfFifoSize, 1 << 20},
                                     {cudaLimitMallocHeapSize, 8 << 20},
                                     {cudaLimitMaxL2FetchGranularity, 64},
                                     {cudaLimitPersistingL2CacheSize, 0}};
  LimitValues Limits = DefaultLimits;
  std::atomic<uint64_t> Id{0}, LastId{0};
};

inline Context &context() { return singleton<Context>(); }

} // namespace cucheck::cpu

#endif

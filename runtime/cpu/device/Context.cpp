#include "device/Context.h"

#include "device/Memory.h"
#include "device/Modules.h"
#include "device/Properties.h"
#include "device/Streams.h"
#include "kernel/Heap.h"
#include "kernel/Printf.h"

namespace cucheck::cpu {

void Context::enter() {
  if (uint64_t None = 0; !Id)
    Id.compare_exchange_strong(None, ++LastId);
  cudaError_t Sticky = queue().stickyError();
  require(Sticky == cudaSuccess, Sticky);
}

void Context::reset() {
  queue().reset();
  flushKernelOutput();
  streams().reset();
  heap().reset();
  modules().unloadAll();
  memory().retireAll();
  std::lock_guard Lock(Mutex);
  ChangedLimits.clear();
  Id = 0;
}

static size_t defaultLimit(unsigned Which) {
  switch (Which) {
  case cudaLimitStackSize:
    return 1024;
  case cudaLimitPrintfFifoSize:
    return 1 << 20;
  case cudaLimitMallocHeapSize:
    return 8 << 20;
  case cudaLimitMaxL2FetchGranularity:
    return 64;
  case cudaLimitPersistingL2CacheSize:
    return 0;
  default:
    throw Failure{cudaErrorUnsupportedLimit};
  }
}

size_t Context::limit(unsigned Which) {
  std::lock_guard Lock(Mutex);
  auto Changed = ChangedLimits.find(Which);
  return Changed == ChangedLimits.end() ? defaultLimit(Which) : Changed->second;
}

void Context::setLimit(unsigned Which, size_t Value) {
  defaultLimit(Which);
  streams().forbidDuringCapture();
  if (Which == cudaLimitStackSize)
    require(Value <= MaxLocalBytes);
  if (Which == cudaLimitMallocHeapSize) {
    require(!heap().isInUse());
    require(Value <= memory().freeBytes(), cudaErrorMemoryAllocation);
  }
  std::lock_guard Lock(Mutex);
  ChangedLimits[Which] = Value;
}

} // namespace cucheck::cpu

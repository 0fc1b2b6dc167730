#include "device/Context.h"

#include "device/Modules.h"
#include "device/Properties.h"
#include "device/Streams.h"
#include "kernel/Heap.h"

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
  Locked<Heap>()->reset();
  modules().unloadAll();
  memory().retireAll();
  std::lock_guard Lock(Mutex);
  Limits = DefaultLimits;
  Id = 0;
}

size_t Context::limit(unsigned Which) {
  require(DefaultLimits.contains(Which), cudaErrorUnsupportedLimit);
  std::lock_guard Lock(Mutex);
  return Limits[Which];
}

void Context::setLimit(unsigned Which, size_t Value) {
  require(DefaultLimits.contains(Which), cudaErrorUnsupportedLimit);
  streams().forbidDuringCapture();
  if (Which == cudaLimitStackSize)
    require(Value <= MaxLocalBytes);
  if (Which == cudaLimitMallocHeapSize) {
    require(!Locked<Heap>()->isInUse());
    require(Value <= memory().freeBytes(), cudaErrorMemoryAllocation);
  }
  std::lock_guard Lock(Mutex);
  Limits[Which] = Value;
}

} // namespace cucheck::cpu

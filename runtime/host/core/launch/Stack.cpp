// Checks make stack frames larger. A recursion that fits the stack limit
// unchecked must still fit, so the limit is raised behind the program's back.

#include "core/Operation.h"

namespace cucheck {

static constexpr size_t Growth = 6;
/// What the hardware allows, less what the driver keeps for itself.
static constexpr size_t MaxStack = 500 << 10;
/// The part of the device's free memory that the larger stacks may take.
static constexpr size_t FreeMemoryShare = 4;

static size_t ownLimit(const Context &Current) {
  size_t Own = Current.OwnStackLimit;
  if (!Own)
    driver().cuCtxGetLimit(&Own, CU_LIMIT_STACK_SIZE);
  return Own;
}

/// Raises the limit towards \p Wanted, as far as the device can afford.
static void raiseLimit(Context &Current, size_t Own, size_t Wanted) {
  const Driver &D = driver();
  if (Wanted <= std::max(Own, Current.WantedStackLimit))
    return;
  Current.OwnStackLimit = Own;
  Current.WantedStackLimit = Wanted;
  RelaxedCapture Relaxed;
  size_t Free = 0;
  size_t Total = 0;
  size_t Now = 0;
  if (D.cuCtxGetLimit(&Now, CU_LIMIT_STACK_SIZE) != CUDA_SUCCESS ||
      D.cuMemGetInfo(&Free, &Total) != CUDA_SUCCESS)
    return;
  size_t Threads =
      deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                      Current.Device) *
      deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                      Current.Device);
  size_t Affordable =
      Now + Free / FreeMemoryShare / std::max<size_t>(Threads, 1);
  if (size_t Wider = std::min({Wanted, Affordable, MaxStack}); Wider > Now)
    D.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, Wider);
}

void Context::widenStack() {
  if (!HasOpenStack)
    return;
  size_t Own = ownLimit(*this);
  raiseLimit(*this, Own, Own * Growth);
}

void Context::reserveFrames() {
  widenStack();
  raiseLimit(*this, ownLimit(*this), LargestFrame);
}

// These two hide that the limit has been raised.
void op::update(const ApiCall &, const SetLimit &Op) {
  if (Op.Which != cudaLimitStackSize)
    return;
  if (Context *Current = registry().currentContext())
    Current->OwnStackLimit = Current->WantedStackLimit = 0;
}

void op::update(const ApiCall &, const GetLimit &Op) {
  if (Op.Which != cudaLimitStackSize)
    return;
  if (Context *Current = registry().currentContext();
      Current && Current->OwnStackLimit)
    *Op.Value = Current->OwnStackLimit;
}

} // namespace cucheck

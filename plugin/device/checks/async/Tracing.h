// Lets the runtime learn which bytes a launch touches, as Order.h describes.

#ifndef CUCHECK_DEVICE_CHECKS_ASYNC_TRACING_H
#define CUCHECK_DEVICE_CHECKS_ASYNC_TRACING_H

#include "device/checks/async/AccessSummary.h"

namespace cucheck {

/// Call it once \p Kernel has its checks and its clones.
void addTracing(llvm::Function &Kernel, const AccessSummary &Summary,
                DeviceContext &Context);

} // namespace cucheck

#endif

// Lets the runtime learn which bytes a launch touches, as Order.h describes.

#ifndef CUCHECK_DEVICE_TRACE_TRACING_H
#define CUCHECK_DEVICE_TRACE_TRACING_H

#include "device/trace/Survey.h"

namespace cucheck {

/// Call it once \p Kernel has its checks and its clones.
void addTracing(llvm::Function &Kernel, const Survey &Surveyed,
                DeviceContext &Context);

} // namespace cucheck

#endif

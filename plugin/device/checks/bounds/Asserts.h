// Lets the host name the assert that stopped a kernel.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_ASSERTS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_ASSERTS_H

#include "device/core/DeviceRuntime.h"

namespace cucheck {

/// Has each failing assert leave its file and line in the mailbox first.
void recordAsserts(llvm::Module &M, DeviceRuntime &Runtime);

} // namespace cucheck

#endif

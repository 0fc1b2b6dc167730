// Copies the attributes that a program sets on a kernel to each of its clones.

#ifndef CUCHECK_HOST_CORE_LAUNCH_ATTRIBUTES_H
#define CUCHECK_HOST_CORE_LAUNCH_ATTRIBUTES_H

#include "core/launch/Kernels.h"

namespace cucheck {

/// Before a clone is launched, finds the attributes that were set through the
/// driver or by unchecked code. Needs the state lock.
void catchUpWithAttributes(const Kernel &Code, size_t SharedBytes);

} // namespace cucheck

#endif

// Checks make stack frames larger. A recursion that fits the stack limit
// unchecked must still fit, so the limit is raised behind the program's back.

#ifndef CUCHECK_HOST_CORE_LAUNCH_STACK_H
#define CUCHECK_HOST_CORE_LAUNCH_STACK_H

#include "core/Context.h"

namespace cucheck {

/// For the current context, if it has need. Needs the state lock.
void widenStack(Context &Current);

/// Raises the stack limit for the frames of all loaded kernels. CUDA would do
/// so at a launch, but first waits for the running kernels, which hangs if one
/// of them waits for that launch. Needs the state lock.
void reserveFrames(Context &Current);

} // namespace cucheck

#endif

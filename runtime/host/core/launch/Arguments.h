// Finds the bounds of a kernel's pointer arguments, on the host, at launch.

#ifndef CUCHECK_HOST_CORE_LAUNCH_ARGUMENTS_H
#define CUCHECK_HOST_CORE_LAUNCH_ARGUMENTS_H

#include "core/launch/LaunchLog.h"
#include "cucheck/abi/Pools.h"

namespace cucheck {

/// \p Origin is the pointer that \p Value was computed from. Without
/// \p Confirm, a live record is taken on trust. Needs the state lock.
LaunchArgument resolveArgument(const KernelSlot &Slot, uintptr_t Value,
                               uintptr_t Origin, const Context &Current,
                               bool Confirm);

/// Fills in the arguments of \p L from \p Values, the kernel's parameters.
void resolveArguments(const ApiCall &C, void *const *Values, Launch &L,
                      const Context &Current, bool Confirm);

} // namespace cucheck

#endif

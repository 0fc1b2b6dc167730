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

/// Holds \p A to a slice of its allocation, if it points to one. In a graph,
/// the table decides.
void narrowToSlice(LaunchArgument &A, uintptr_t Origin, abi::Lineage From,
                   bool IsCaptured);

} // namespace cucheck

#endif

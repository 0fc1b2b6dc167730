// The bounds of kernel arguments that point to memory that no wrapper has seen
// allocated: unchecked code's, mapped by hand, or the host's.

#ifndef CUCHECK_HOST_CORE_LAUNCH_UNTRACKEDBOUNDS_H
#define CUCHECK_HOST_CORE_LAUNCH_UNTRACKEDBOUNDS_H

#include "core/launch/LaunchLog.h"

namespace cucheck {

/// For \p A, the driver's answer about \p Root.
abi::Bounds boundsOfForeign(const Allocation &A, uintptr_t Root);

/// On a GPU that reaches pageable memory: holds \p A to the heap block or the
/// variable that \p Root is the start of, or a registered part of.
void holdToHostObject(LaunchArgument &A, uintptr_t Root);

/// For a launch whose kernel looks its arguments up: enters the untracked ones
/// in the table.
void publishUntrackedArguments(const Launch &L);

} // namespace cucheck

#endif

// Finds the bounds of a kernel's pointer arguments, on the host, at launch.

#ifndef CUCHECK_HOST_CORE_LAUNCH_ARGUMENTS_H
#define CUCHECK_HOST_CORE_LAUNCH_ARGUMENTS_H

#include "core/launch/LaunchLog.h"
#include "cucheck/abi/Pools.h"

namespace cucheck {

/// \p Root is the pointer that \p Value was computed from. Without \p Confirm,
/// the driver is not asked whether a live record is stale. Needs the state
/// lock.
LaunchArgument resolveArgument(const KernelSlot &Slot, uintptr_t Value,
                               uintptr_t Root, const Context &Current,
                               bool Confirm);

/// Fills in the arguments of \p L from \p Values, the kernel's parameters.
void resolveArguments(const ApiCall &C, void *const *Values, Launch &L,
                      const Context &Current, bool Confirm);

/// Corrects the argument number \p Index of \p L, which resolveArgument has
/// found by \p Root. \p Values are the kernel's parameters. Needs the state
/// lock.
void settleOwner(Launch &L, size_t Index, uintptr_t Root, void *const *Values,
                 const Context &Current);

/// The bytes that the launch's proof says an argument reaches; may be null.
const abi::proof::Footprint *provedFootprint(const Launch &L, size_t Index,
                                             void *const *Values);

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

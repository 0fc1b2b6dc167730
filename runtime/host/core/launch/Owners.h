// Decides which object a kernel's argument belongs to, where it may be a biased
// pointer and so its value does not say.

#ifndef CUCHECK_HOST_CORE_LAUNCH_OWNERS_H
#define CUCHECK_HOST_CORE_LAUNCH_OWNERS_H

#include "core/launch/LaunchLog.h"

namespace cucheck {

/// Corrects the argument number \p Index of \p L, which resolveArgument has
/// found by \p Origin. \p Values are the kernel's parameters. Needs the state
/// lock.
void settleOwner(Launch &L, size_t Index, uintptr_t Origin, void *const *Values,
                 const Context &Current);

} // namespace cucheck

#endif

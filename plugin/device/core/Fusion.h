// Keeps floating-point results the same as in an unchecked build.

#ifndef CUCHECK_DEVICE_CORE_FUSION_H
#define CUCHECK_DEVICE_CORE_FUSION_H

#include "device/core/Analyses.h"

namespace cucheck {

/// The backend fuses a multiply and an add only where it sees both, and a check
/// can come between them. This makes its choices ahead of it.
void fuseMultiplyAdds(llvm::Function &F, Analyses &Passes, bool Optimized);

} // namespace cucheck

#endif

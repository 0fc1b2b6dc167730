// Finds the shared accesses that cannot race, whatever their addresses. Threads
// that have passed the same barrier run only what can be reached from it before
// the next one. In most kernels, such a phase either writes a variable or reads
// it, and then the reads need no check.

#ifndef CUCHECK_DEVICE_CHECKS_RACE_PHASES_H
#define CUCHECK_DEVICE_CHECKS_RACE_PHASES_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// Sets ShadowPlaceholder::IsSafe and ShadowPlaceholder::HasNoReaders. \p
/// Kernel must call no function.
void separatePhases(llvm::Function &Kernel);

} // namespace cucheck

#endif

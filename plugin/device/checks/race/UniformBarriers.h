// Proves that all threads of a block reach the same barriers. Most kernels'
// barriers depend only on constants, parameters and the block's place in the
// grid. Those need no check for divergence, and stay as the source has them.

#ifndef CUCHECK_DEVICE_CHECKS_RACE_UNIFORMBARRIERS_H
#define CUCHECK_DEVICE_CHECKS_RACE_UNIFORMBARRIERS_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// Marks \p F if it is such a kernel. Call it before any check adds a branch.
/// Copies keep the mark.
void markUniformBarriers(llvm::Function &F);

bool hasUniformBarriers(const llvm::Function &F);

} // namespace cucheck

#endif

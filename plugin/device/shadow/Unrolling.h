// Keeps the init and race checks from being multiplied beyond need.

#ifndef CUCHECK_DEVICE_SHADOW_UNROLLING_H
#define CUCHECK_DEVICE_SHADOW_UNROLLING_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// Leaves it to the optimiser whether to unroll a loop over tiles: one that has
/// a barrier and inner loops. Each copy of its body would take seconds to
/// assemble, and its counter hardly ever picks a register.
void dropUnrollingOfTiles(llvm::Function &F);

} // namespace cucheck

#endif

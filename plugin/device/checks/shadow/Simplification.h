// Rewrites that make a function cheaper or easier for the init and race checks,
// and keep its meaning.

#ifndef CUCHECK_DEVICE_CHECKS_SHADOW_SIMPLIFICATION_H
#define CUCHECK_DEVICE_CHECKS_SHADOW_SIMPLIFICATION_H

#include "common/Authors.h"

namespace cucheck {

/// Drops `#pragma unroll` from loops that have a barrier and inner loops, as
/// one over tiles does. Each copy of such a body would take seconds to
/// assemble, and its counter hardly ever indexes an array that could live in
/// registers.
void dropUnrollingOfTiles(llvm::Function &F);

/// Turns the user's small memcpys into loads and stores, whose values can be
/// followed.
void splitCopies(llvm::Function &F, const SourceFacts &Facts);

/// A thread must give up its share of the block's state when it ends. This
/// makes `asm("exit;")` a return, where the checks see to that.
void turnExitsIntoReturns(llvm::Function &Kernel);

} // namespace cucheck

#endif

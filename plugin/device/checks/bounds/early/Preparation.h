// Keeps the optimiser from deleting the evidence that the checks need.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_PREPARATION_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_PREPARATION_H

#include "common/SourceFacts.h"

#include "llvm/IR/Module.h"

namespace cucheck {

/// For code as clang emits it. Turns the annotations of array members into
/// Members, and holds on to shared variables and to blocks from malloc, whose
/// stores would go if nothing read them.
void prepareForOptimizer(llvm::Module &M, const SourceFacts &Facts);

/// Lets go of the shared variables once the optimiser is done.
void releaseSharedVariables(llvm::Module &M, const SourceFacts &Facts);

} // namespace cucheck

#endif

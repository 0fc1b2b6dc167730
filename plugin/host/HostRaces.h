// The pass over host code that is checked for races with streams.

#ifndef CUCHECK_HOST_HOSTRACES_H
#define CUCHECK_HOST_HOSTRACES_H

#include "common/SourceFacts.h"

#include "llvm/IR/Module.h"

namespace cucheck {

/// After inlining, so that few accesses are left, and before vectorising, which
/// loads bytes that the source does not.
void watchHostRaces(llvm::Module &M, const SourceFacts &Facts, bool Optimized);

} // namespace cucheck

#endif

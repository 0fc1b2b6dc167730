// The passes over host code that is checked for the use of unwritten values.

#ifndef CUCHECK_HOST_HOSTINIT_H
#define CUCHECK_HOST_HOSTINIT_H

#include "common/SourceFacts.h"

#include "llvm/IR/Module.h"

namespace cucheck {

/// Before optimisation, which computes with values that the source does not:
/// puts a placeholder at each use of a value that may be unwritten.
void noteHostUses(llvm::Module &M, const SourceFacts &Facts);

/// After inlining, so that few accesses are left: follows values from memory to
/// those placeholders, and replaces them with checks.
void checkHostUses(llvm::Module &M, const SourceFacts &Facts);

} // namespace cucheck

#endif

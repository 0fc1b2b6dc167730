// The passes over host code.

#ifndef CUCHECK_HOST_HOSTPASS_H
#define CUCHECK_HOST_HOSTPASS_H

#include "common/SourceFacts.h"

#include "llvm/IR/Module.h"

namespace cucheck {

/// Before optimisation: routes CUDA calls and launches through the runtime.
void instrumentHostCalls(llvm::Module &M, const SourceFacts &Facts);

/// After optimisation: tells the runtime about the variables, heap blocks and
/// kernels that are left.
void describeHostMemory(llvm::Module &M, const SourceFacts &Facts);

/// After optimisation: tells the runtime of the pointers that may be biased.
void recordBiasedPointers(llvm::Module &M, const SourceFacts &Facts);

/// Ignores a plain `#pragma unroll`, as gcc does. Each of a loop's thousands of
/// copies would get init and race checks, which takes minutes to compile.
void dropUnrollPragmas(llvm::Module &M);

} // namespace cucheck

#endif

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

/// Before optimisation: tells the runtime of the calls that go past its signal
/// and exit handlers.
void instrumentProcessCalls(llvm::Module &M);

/// Before optimisation, which computes with values that the source does not:
/// puts a placeholder at each use of a value that may be unwritten.
void noteHostUses(llvm::Module &M, const SourceFacts &Facts);

/// After inlining, so that few accesses are left: follows values from memory to
/// those placeholders, and replaces them with checks.
void checkHostUses(llvm::Module &M, const SourceFacts &Facts);

/// After inlining, so that few accesses are left, and before vectorising, which
/// loads bytes that the source does not.
void watchHostRaces(llvm::Module &M, const SourceFacts &Facts, bool Optimized);

/// Copies the loops that can neither call CUDA nor wait for another thread.
/// Call it before the checks are added.
void copyQuietLoops(llvm::Module &M, const SourceFacts &Facts);

bool isInQuietLoop(const llvm::Instruction &I);

/// Ignores a plain `#pragma unroll`, as gcc does. Each of a loop's thousands of
/// copies would get init and race checks, which takes minutes to compile.
void dropUnrollPragmas(llvm::Module &M);

} // namespace cucheck

#endif

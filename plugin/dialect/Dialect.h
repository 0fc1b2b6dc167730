// Gives nvcc's meaning to what clang does not implement for CUDA. The macros of
// the driver's prelude leave marks in the IR, which these steps act on. They
// run whether or not checks are wanted, most of them before all other passes.

#ifndef CUCHECK_DIALECT_DIALECT_H
#define CUCHECK_DIALECT_DIALECT_H

#include "common/SourceFacts.h"

#include "llvm/IR/Module.h"

namespace cucheck {

/// __cluster_dims__, __block_size__ and __maxnreg__, in device code.
void applyKernelAttributes(llvm::Module &Device);

/// For separate compilation.
void mendLinkage(llvm::Module &Device);

/// For a local table or struct that is initialised with shared addresses.
void expandSharedAddresses(llvm::Module &Device);

/// Gives them the alignment that they have with nvcc.
void alignLocalArrays(llvm::Module &Device);

/// Lets the arithmetic of hashes and random number generators overflow.
void wrapHashes(llvm::Module &Device);

/// For saturating conversions from floating point: before and after inlining.
void markConversions(llvm::Module &M);
void lowerConversions(llvm::Module &M);

/// For atomicCAS: before inlining, and just before the backend.
void markRelaxedSwaps(llvm::Module &Device);
void relaxSwaps(llvm::Module &Device);

/// For code that runs and compiles as fast as with nvcc. The first comes before
/// the inliner, and the others just before the backend.
void inlineBeforeOptimizing(llvm::Module &Device);
void expandVideoInstructions(llvm::Module &Device);
void branchBackConditionally(llvm::Module &Device);
void spareLargeFunctions(llvm::Module &Device);

/// After the device's checks have been placed.
void removeQuotesFromFileNames(llvm::Module &Device);

/// Removes the calls of this placeholder, which ast/ArgumentOrder.cpp makes.
constexpr llvm::StringLiteral InPlaceArgument = "cucheck.argument";
void passArgumentsInPlace(llvm::Module &Host);

/// Gives the host's copies of const device variables their values.
void initializeConstants(llvm::Module &Host);

void markManagedVariables(llvm::Module &Device);
void lowerManagedVariables(llvm::Module &Host, const SourceFacts &Facts);

/// Lets a file's static constructors use its kernels and variables.
void registerBeforeConstructors(llvm::Module &Host);

} // namespace cucheck

#endif

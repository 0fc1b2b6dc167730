// Tells the loads that the source asks for from those that the optimiser has
// moved out of their conditions.

#ifndef CUCHECK_COMMON_SPECULATION_H
#define CUCHECK_COMMON_SPECULATION_H

#include "llvm/IR/Instructions.h"

namespace cucheck {

/// Metadata on signed arithmetic that has lost its nsw flag, since it may be a
/// hash's.
constexpr llvm::StringLiteral WasSigned = "cucheck.was-signed";

/// Call it before the optimiser runs.
void markSourceLoads(llvm::Module &M);

/// False if the source reads this memory whenever \p Load runs.
bool mayBeSpeculated(const llvm::LoadInst &Load);

} // namespace cucheck

#endif

// Marks the accesses whose bugs the optimiser would delete, or whose types it
// would drop: those to local variables, constant tables and array members.
//
//   %p = getelementptr [4 x i32], ptr %local, i64 0, i64 %i
//   store i32 0, ptr %p
// gains, before the store, a BoundsPlaceholder for 4 bytes at %i * 4 of 16. If
// unrolling makes the offset a constant in range, the placeholder is removed.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_ARRAYACCESSES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_ARRAYACCESSES_H

#include "device/core/Check.h"

namespace cucheck {

/// Run it on \p F as clang emits it, and again whenever calls have been inlined
/// into it. It moves stack slots into registers, but not those that \p Stays.
/// Returns whether it may have changed anything.
bool markArrayAccesses(llvm::Function &F, const SourceFacts &Facts,
                       Analyses &Passes, SlotFilter Stays);

/// Marks the accesses of the members that markArrayAccesses has put off.
void markRemainingMembers(llvm::Function &F, const SourceFacts &Facts);

/// Where a member at \p Address is, as far as can be told.
abi::Space spaceOfMember(llvm::Value *Address);

} // namespace cucheck

#endif

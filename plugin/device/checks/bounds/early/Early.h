// The steps that keep the optimiser from deleting the evidence of a bug.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_EARLY_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_EARLY_H

#include "common/SourceFacts.h"
#include "device/core/Check.h"

namespace cucheck {

//===-- Preparation.cpp ---------------------------------------------------===//

/// For code as clang emits it. Turns the annotations of array members into
/// Members, and holds on to shared variables and to blocks from malloc, whose
/// stores would go if nothing read them.
void prepareForOptimizer(llvm::Module &M, const SourceFacts &Facts);

/// Lets go of the shared variables once the optimiser is done.
void releaseSharedVariables(llvm::Module &M, const SourceFacts &Facts);

//===-- ArrayAccesses.cpp -------------------------------------------------===//

/// Run it on \p F as clang emits it, and again whenever calls have been inlined
/// into it. It moves stack slots into registers, but not those that \p Stays.
/// Returns whether it may have changed anything.
bool markArrayAccesses(llvm::Function &F, const SourceFacts &Facts,
                       Analyses &Passes, SlotFilter Stays);

/// Marks the accesses of the members that markArrayAccesses has put off.
void markRemainingMembers(llvm::Function &F, const SourceFacts &Facts);

/// Where a member at \p Address is, as far as can be told.
abi::Space spaceOfMember(llvm::Value *Address);

//===-- PinnedLoads.cpp ---------------------------------------------------===//

/// Run it once variables are in registers, and again whenever calls have been
/// inlined into \p F. These return whether they changed anything.
bool pinLoads(llvm::Function &F, const SourceFacts &Facts);

/// A pin is loose if its load has turned out to be of a variable, or the same
/// as an earlier one.
bool removePins(llvm::Function &F, bool OnlyLoose);

//===-- LoopExits.cpp -----------------------------------------------------===//

/// Run it once variables are in registers, and before instructions are
/// combined.
void letLoopsMissTheirEnds(llvm::Function &F);

} // namespace cucheck

#endif

// Inlines functions and moves local variables into registers, ahead of the
// optimiser or in its absence, so that checks can follow pointers and values.

#ifndef CUCHECK_DEVICE_CORE_FLATTEN_H
#define CUCHECK_DEVICE_CORE_FLATTEN_H

#include "device/core/Check.h"

namespace cucheck {

/// If a check follows values, this inlines the user's functions. If none does,
/// only unoptimised code needs it, for the functions that pointers pass
/// through. Large and recursive functions stay as they are, and in optimised
/// code so do noinline ones. No access to an array is removed, and a debugger
/// still finds each scalar variable in memory.
void flatten(llvm::Module &M, CheckList &Checks);

/// Has \p F inlined even at -O0 if it is one that \p Suits, and so on for its
/// callers.
void inlineWhenUnoptimized(
    llvm::Function &F, llvm::function_ref<bool(const llvm::Function &)> Suits);

/// Moves the stack slots of \p F into registers, except for those that \p
/// Stays.
void liftSlots(llvm::Function &F, Analyses &Passes, SlotFilter Stays);

} // namespace cucheck

#endif

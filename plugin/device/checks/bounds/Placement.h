// Decides which of a function's accesses need a check, and against what.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_PLACEMENT_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_PLACEMENT_H

#include "device/checks/bounds/CheckedAccess.h"

namespace cucheck {

/// The checks of \p F's accesses and of its BoundsPlaceholders, with their
/// bounds.
llvm::SmallVector<CheckedAccess, 0> findChecks(llvm::Function &F,
                                               Provenance &Pointers,
                                               BoundsContext &Context,
                                               Coverage &Count);

/// The abi::Descriptor of \p C. The optimiser may have merged the accesses of
/// several branches into that one. With \p MayChoose, the result is then the
/// descriptor of the branch that the thread took.
llvm::Value *emitSite(const CheckedAccess &C, bool MayChoose,
                      BoundsContext &Context);

/// Routes the calls of malloc and free through the runtime.
void redirectHeapCalls(llvm::Function &F, const Caller &From,
                       BoundsContext &Context);

} // namespace cucheck

#endif

// Decides which of a function's accesses need a check, and against what.

#ifndef CUCHECK_DEVICE_PLACEMENT_H
#define CUCHECK_DEVICE_PLACEMENT_H

#include "device/Checks.h"
#include "device/Coverage.h"

namespace cucheck {

/// The checks of \p F's accesses and of its markers, with their bounds.
llvm::SmallVector<Check, 0> findChecks(llvm::Function &F, Provenance &Pointers,
                                       DeviceContext &Context, Coverage &Count);

/// The abi::Descriptor of \p C. If \p MayChoose, and the optimiser has merged
/// several accesses into that one, it is the text of the one that the thread is
/// at.
llvm::Value *emitSite(const Check &C, bool MayChoose, DeviceContext &Context);

/// Routes the calls of malloc and free through the runtime.
void redirectHeapCalls(llvm::Function &F, const Caller &From,
                       DeviceContext &Context);

} // namespace cucheck

#endif

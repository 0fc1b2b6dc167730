// Keeps a load where the source has it. The optimiser would move it down to
// where its value is used, which may be below the guard that came too late.
//
//   %v = load float, ptr %p
//   br i1 %inside, label %use, label %exit
// gains a call of llvm.fake.use(%v) after the load. The pins are removed before
// the checks are placed, so the backend is still free to move the load.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_PINNEDLOADS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_PINNEDLOADS_H

#include "common/SourceFacts.h"

#include "llvm/IR/Function.h"

namespace cucheck {

/// Run it once variables are in registers, and again whenever calls have been
/// inlined into \p F. These return whether they changed anything.
bool pinLoads(llvm::Function &F, const SourceFacts &Facts);

/// Removes the pins whose loads have turned out to be of variables, or the same
/// as earlier ones.
bool removeLoosePins(llvm::Function &F);

void removePins(llvm::Function &F);

} // namespace cucheck

#endif

// Takes checks out of loops.
//
//   for (i = a; i < b; ++i) p[i]
// becomes
//   if (p + a and p + b - 1 are in bounds) the loop without that check
//   else                                   the loop as it was
//
// The test only picks a copy. It never reports, so it may fail for a loop that
// leaves early or guards its access.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_LOOPS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_LOOPS_H

#include "device/checks/bounds/CheckedAccess.h"

namespace cucheck {

/// Loops must be in loop-simplify and LCSSA form. Adds the checks of the copies
/// to \p Checks, which is then out of order and has to be decomposed anew.
void versionLoops(llvm::SmallVectorImpl<CheckedAccess> &Checks,
                  llvm::ScalarEvolution &Evolution, llvm::LoopInfo &Loops,
                  llvm::DominatorTree &Dominators);

} // namespace cucheck

#endif

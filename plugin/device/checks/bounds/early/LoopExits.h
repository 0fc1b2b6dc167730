// Keeps a loop that steps over its end from ending all the same.
//
//   for (int j = 0; j != n; j += 2)
// never ends if n is odd. The optimiser takes it that j cannot overflow and
// that the loop must end, concludes that n is even, and runs it n / 2 times.
// Both promises are withdrawn, from such loops only.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_LOOPEXITS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_LOOPEXITS_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// Run it once variables are in registers, and before instructions are
/// combined.
void letLoopsMissTheirEnds(llvm::Function &F);

} // namespace cucheck

#endif

// Works around faults of ptxas, seen in CUDA 13.0. A value that it takes to be
// the same in all lanes lives in a uniform register, of which a warp has only
// one set. That goes wrong in warps that have split, as checks make them do.

#ifndef CUCHECK_DEVICE_CORE_UNIFORMREGISTERS_H
#define CUCHECK_DEVICE_CORE_UNIFORMREGISTERS_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// Has each lane of \p F compute for itself the generic addresses of shared
/// memory that it needs, such as those that a check passes to its slow path.
///
/// To make a shared address generic, ptxas needs a pair of registers, and may
/// take the address's own and the next. It does so even where lanes that come
/// later still need that next one. CUDA 13.5 does the same.
void convertSharedAddressesByLane(llvm::Function &F);

/// Has each lane of \p F keep its own copy of each active mask that it reads.
///
/// Lanes that have read different masks may run together later. At a warp sync,
/// ptxas then tests only one lane's mask, and lets all pass if its lanes are
/// there. Those that are missing from another's mask come later, and wait for
/// ever.
void keepActiveMasksByLane(llvm::Function &F);

} // namespace cucheck

#endif

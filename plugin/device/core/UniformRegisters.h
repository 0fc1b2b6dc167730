// Works around a fault of ptxas, seen in CUDA 13.0 and 13.5.
//
// A value that is the same in all lanes lives in a uniform register, of which a
// warp has only one set. To make a shared address generic, ptxas needs a pair,
// and may take the address's own register and the next. It does so even where
// the warp has split, and lanes that come later still need that next register.
// Checks pass such addresses to their slow paths, which also split warps.

#ifndef CUCHECK_DEVICE_CORE_UNIFORMREGISTERS_H
#define CUCHECK_DEVICE_CORE_UNIFORMREGISTERS_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// Has each lane of \p F compute for itself the generic addresses of shared
/// memory that it needs.
void convertSharedAddressesByLane(llvm::Function &F);

} // namespace cucheck

#endif

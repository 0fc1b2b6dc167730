// An atomic update whose result is not used need not wait for memory: it is a
// reduction. ptxas makes it one only if the kernel can reach no fence, and the
// slow paths of the checks have some.

#ifndef CUCHECK_DEVICE_CORE_REDUCTIONS_H
#define CUCHECK_DEVICE_CORE_REDUCTIONS_H

#include "llvm/IR/Function.h"

namespace cucheck {

/// If \p F is a kernel without fences, writes such updates as PTX's red. Call
/// it before the device runtime is linked.
void spellOutReductions(llvm::Function &F);

} // namespace cucheck

#endif

// What the checks of shared and of global races share when they place their
// placeholders.

#ifndef CUCHECK_DEVICE_CHECKS_SHADOW_RACEPLACEMENT_H
#define CUCHECK_DEVICE_CHECKS_SHADOW_RACEPLACEMENT_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

namespace cucheck {

/// Whether \p Read may tell the thread that another has done its part: the
/// thread spins on it, or tests it for a certain value. A ticket that is only
/// compared with a capacity is no such signal.
bool isPoll(llvm::Instruction &Read, const llvm::LoopInfo &Loops,
            bool HasFence);

/// What \p I writes, folded into 32 bits, or null.
llvm::Value *foldedValue(llvm::IRBuilder<> &B, llvm::Instruction &I);

/// Where the placeholder of \p Access goes. If all threads load a value and
/// only some use it, only those can race, so it moves down towards the uses. It
/// never moves past a barrier, nor with \p StopsAtFlags past a fence or an
/// atomic.
llvm::Instruction *placeOfAccess(llvm::Instruction &Access,
                                 const llvm::DominatorTree &Dominators,
                                 const llvm::LoopInfo &Loops,
                                 bool StopsAtFlags);

} // namespace cucheck

#endif

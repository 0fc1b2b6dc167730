// When one lane takes a check's slow path, the rest of its warp may run ahead.
// CUDA allows that. But code that calls __activemask, or passes values through
// shared memory with no barrier, relies on the warp staying converged.

#ifndef CUCHECK_DEVICE_CORE_CONVERGENCE_H
#define CUCHECK_DEVICE_CORE_CONVERGENCE_H

#include "common/Authors.h"
#include "device/model/Effects.h"

#include "llvm/IR/Instructions.h"

namespace cucheck {

/// Marks the functions that may run before such code. Copies keep the mark.
void markConvergentFunctions(llvm::Module &M, const SourceFacts &Facts);

/// Whether \p I is a load or a store that can only be of shared memory.
bool accessesOnlyShared(llvm::Instruction &I);

bool mustStayConverged(const llvm::Function &F);

/// In a marked function, has the lanes that reach \p Branch together sync again
/// at the start of \p Join, where all its paths end.
void rejoinLanes(llvm::Instruction &Branch, llvm::BasicBlock &Join);

/// Adds a block before \p Next that runs if \p Condition holds, which it seldom
/// does, and rejoins the lanes after it. Returns the block's end.
llvm::Instruction *insertRarePath(llvm::Value *Condition,
                                  llvm::BasicBlock::iterator Next);

/// Marks a warp function that a check has added, and returns it.
llvm::CallInst *asOwnSync(llvm::CallInst *Added);

/// How \p I synchronises threads. It is None for what has that mark.
Sync syncOf(const llvm::Instruction &I);

/// An attribute for a function whose warps are whole at each access, and must
/// seem so to ptxas. Past a branch that may split one, it waits for each wgmma.
constexpr llvm::StringLiteral BranchesByWarp = "cucheck.branches-by-warp";

} // namespace cucheck

#endif

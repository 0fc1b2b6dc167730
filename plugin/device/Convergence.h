// A lane that takes a check's slow path need not be waited for by the others.
// CUDA allows that, but code that asks which lanes are active, or passes values
// through volatile shared memory, counts on a warp's staying together.

#ifndef CUCHECK_DEVICE_CONVERGENCE_H
#define CUCHECK_DEVICE_CONVERGENCE_H

#include "llvm/IR/Instructions.h"

namespace cucheck {

/// Marks the functions that may run before such code. Copies keep the mark.
void markConvergentFunctions(llvm::Module &M);

bool mustStayConverged(const llvm::Function &F);

/// In a marked function, has the lanes that reach \p Branch together meet again
/// at the start of \p Join, where all its paths end.
void rejoinLanes(llvm::Instruction &Branch, llvm::BasicBlock &Join);

/// Adds a block before \p Next that runs if \p Condition holds, which it seldom
/// does, and rejoins the lanes after it. Returns the block's end.
llvm::Instruction *insertRarePath(llvm::Value *Condition,
                                  llvm::BasicBlock::iterator Next);

/// Whether \p I is such a meeting, and so none of the program's.
bool isRejoining(const llvm::Instruction &I);

} // namespace cucheck

#endif

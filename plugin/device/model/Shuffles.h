// Which lane a shuffle takes its value from.

#ifndef CUCHECK_DEVICE_MODEL_SHUFFLES_H
#define CUCHECK_DEVICE_MODEL_SHUFFLES_H

#include "device/model/Effects.h"

#include "llvm/IR/IRBuilder.h"

namespace cucheck {

/// Whether \p I is a shuffle with a mask, whose result is only the value.
bool isMaskedShuffle(const llvm::Instruction &I);

/// An i32. A lane whose source would be outside its segment reads itself.
llvm::Value *emitSourceLane(llvm::IRBuilder<> &B, llvm::Instruction &Shuffle);

/// The lanes of the mask of \p Shuffle that are here together, and this one. A
/// check may shuffle among those, even if the rest are at another shuffle.
llvm::Value *emitLanesHere(llvm::IRBuilder<> &B, llvm::Instruction &Shuffle);

/// Whether the i32 \p Lanes has the bit of \p Lane.
llvm::Value *emitHasLane(llvm::IRBuilder<> &B, llvm::Value *Lanes,
                         llvm::Value *Lane);

} // namespace cucheck

#endif

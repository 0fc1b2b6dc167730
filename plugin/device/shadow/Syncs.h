// Tells the ways in which an instruction synchronises threads.

#ifndef CUCHECK_DEVICE_SHADOW_SYNCS_H
#define CUCHECK_DEVICE_SHADOW_SYNCS_H

#include "llvm/IR/InstrTypes.h"

namespace cucheck {

enum class Sync {
  None,
  /// A barrier for all threads of the block.
  Block,
  /// The lanes in the mask that is its first operand meet, as in a shuffle.
  Lanes,
  /// Lanes of a warp meet, and it is not known which.
  SomeLanes,
  /// Named and asynchronous barriers, acquiring loads, and the like.
  Other,
};

Sync syncOf(const llvm::Instruction &I);

/// The text of inline PTX, the name of an intrinsic of NVVM's after
/// "llvm.nvvm.", or "".
llvm::StringRef ptxOf(const llvm::Instruction &I);

} // namespace cucheck

#endif

// Works out what each kernel needs for the init and race checks.

#ifndef CUCHECK_DEVICE_CHECKS_SHADOW_PLANS_H
#define CUCHECK_DEVICE_CHECKS_SHADOW_PLANS_H

#include "device/core/Context.h"

#include "llvm/ADT/MapVector.h"

namespace cucheck {

struct ShadowPlan {
  /// Whether the function has a block's state to work with.
  bool HasBlock = false;
  /// abi::shadow::BlockFlags. For a function that is no kernel, those that its
  /// callers may have.
  uint32_t Flags = 0;
  /// The size of the smallest pieces that are stored in global memory, and that
  /// are accessed in shared memory.
  uint32_t GlobalPiece = 4;
  uint32_t SharedPiece = 4;
  /// Whether a thread may synchronise in a way that the race check cannot
  /// model. It then goes unchecked until the block's next barrier.
  bool MayLoseTrack = false;

  /// A kernel's shared variables with their indices, and the sum of the static
  /// ones. Dynamic shared memory comes after those.
  llvm::MapVector<llvm::GlobalVariable *, uint32_t> Indices;
  uint32_t StaticBytes = 0;
};

/// For each function that the module defines. \p Tracked has the BlockFlags of
/// the checks that are on. What those will leave out is added to the coverage.
llvm::DenseMap<const llvm::Function *, ShadowPlan>
planShadows(DeviceContext &Context, uint32_t Tracked);

/// Whether \p I calls code that may have been built without the checks.
bool callsElsewhere(const llvm::Instruction &I, const SourceFacts &Facts);

} // namespace cucheck

#endif

// PTX takes addresses in shared memory as 32-bit integers, and kernels add
// offsets to those, swizzle them, and pack them into matrix descriptors. This
// turns such an integer back into an offset from the variable that it came
// from.

#ifndef CUCHECK_DEVICE_MODEL_SHAREDADDRESSES_H
#define CUCHECK_DEVICE_MODEL_SHAREDADDRESSES_H

#include "device/model/Effects.h"

#include "llvm/IR/IRBuilder.h"

namespace cucheck {

struct SharedPlace {
  /// In the shared address space. If the variable is not known, it is the
  /// integer as it was.
  llvm::Value *Pointer;
  /// The address is of the same place in some block of the cluster.
  bool IsMapped = false;
};

/// \p IsInCluster is as in a MemoryOperand.
SharedPlace emitSharedPlace(llvm::IRBuilder<> &B, llvm::Value *Address,
                            bool IsInCluster);

/// The start of the tile that a matrix descriptor of wgmma describes.
llvm::Value *emitTileStart(llvm::IRBuilder<> &B, llvm::Value *Descriptor);

struct SharedOffset {
  llvm::Value *Variable;
  /// An i32.
  llvm::Value *Offset;
};

/// Redoes the arithmetic of \p Address without its variable's address, so that
/// an analysis can bound it. The new instructions are not fit to be run, and
/// must be erased even if this fails.
std::optional<SharedOffset>
emitSharedOffset(llvm::IRBuilder<> &B, llvm::Value *Address, bool IsDescriptor);

} // namespace cucheck

#endif

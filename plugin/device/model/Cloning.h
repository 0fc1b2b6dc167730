// Copies of kernels that take more parameters.

#ifndef CUCHECK_DEVICE_MODEL_CLONING_H
#define CUCHECK_DEVICE_MODEL_CLONING_H

#include "llvm/IR/Function.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cucheck {

/// Whether a clone of \p Kernel can take a launch number and \p MoreBytes of
/// further parameters.
bool hasRoomFor(const llvm::Function &Kernel, uint64_t MoreBytes);

/// Copies \p Kernel, with parameters of the \p Added types after its own.
/// \p Copies receives the copy of each value.
///
/// The clone gets its own copies of the kernel's shared variables, unless
/// nothing is added. The linker lays out the variables that several kernels use
/// for all of them together, which can take more room than one kernel has.
llvm::Function *cloneKernel(llvm::Function &Kernel,
                            llvm::ArrayRef<llvm::Type *> Added,
                            const llvm::Twine &Name,
                            llvm::ValueToValueMapTy &Copies);

} // namespace cucheck

#endif

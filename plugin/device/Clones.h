// The launch interface of a checked kernel, as Abi.h describes it.

#ifndef CUCHECK_DEVICE_CLONES_H
#define CUCHECK_DEVICE_CLONES_H

#include "device/Coverage.h"
#include "device/Provenance.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cucheck {

/// With more, a slow copy of each access takes too long to assemble.
constexpr size_t MaxCopiedChecks = 400;

struct CheckedFunction {
  llvm::Function *F = nullptr;
  /// The instruction that stands for the launch number.
  llvm::Value *Launch = nullptr;
  llvm::SmallVector<Slot, 0> Slots;
  /// Some checks have bounds that the host can vouch for at launch.
  bool HasCertainChecks = false;
  bool HasFatalChecks = false;
  /// As abi::KernelInfo has them.
  bool IsLean = false;
  bool Waits = false;
  bool IsTiny = false;
  Coverage Count;
};

/// Whether a clone can take a launch number and \p MoreBytes of parameters.
bool hasRoomFor(const llvm::Function &Kernel, uint64_t MoreBytes);

/// The linker lays out the shared variables that several kernels use for all of
/// them together, which can take more room than any one of them has.
void copySharedVariables(llvm::Function &Kernel,
                         llvm::ValueToValueMapTy &Copies);

/// Whether a fast clone would differ from \p Kernel, and be worth assembling.
bool deservesFastClone(const CheckedFunction &Kernel);

/// Adds the clones and the description of \p Kernel, once all functions have
/// their checks. \p Fast, if it has a function, is a copy that relies on
/// \p Obligations and has fatal checks; it is used up.
void publishKernel(const CheckedFunction &Kernel, const CheckedFunction &Fast,
                   const Proof &Obligations, const SourceFacts &Facts);

} // namespace cucheck

#endif

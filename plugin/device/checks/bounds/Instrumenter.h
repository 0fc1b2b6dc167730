// Adds the bounds checks to one function.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_INSTRUMENTER_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_INSTRUMENTER_H

#include "device/checks/bounds/Provenance.h"

namespace cucheck {

/// With more checks, a slow-path copy of each access takes too long to
/// assemble.
constexpr size_t MaxCopiedChecks = 400;

struct CheckedFunction {
  llvm::Function *F = nullptr;
  /// The instruction that stands for the launch number.
  llvm::Value *Launch = nullptr;
  llvm::SmallVector<Slot, 0> Slots;
  /// Some checks have bounds that the host can confirm at a launch.
  bool HasCertainChecks = false;
  /// How many checks the launch's proof does not cover.
  size_t NumUnproved = 0;
  /// As abi::KernelInfo has it.
  bool IsLean = false;
  /// As isTiny said before the checks were added.
  bool IsTiny = false;
};

CheckedFunction instrumentFunction(llvm::Function &F, BoundsContext &Context);

/// \p Copy is what the kernel \p General was before it got its checks. It gets
/// only those that the launch's proof leaves, and they end the kernel where
/// their bounds are certain. It is then fit only to become the fast clone.
CheckedFunction instrumentFastCopy(llvm::Function &Copy,
                                   const CheckedFunction &General,
                                   BoundsContext &Context);

} // namespace cucheck

#endif

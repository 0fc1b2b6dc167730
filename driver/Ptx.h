// Reads a module's PTX, as LLVM prints it, to decide how to assemble it.

#ifndef CUCHECK_DRIVER_PTX_H
#define CUCHECK_DRIVER_PTX_H

#include "llvm/ADT/StringRef.h"

namespace cucheck::driver {

struct SplitPtx {
  /// Has stubs that call the cold functions, and keeps all variables.
  std::string Kernels;
  std::string Cold;
};

/// Splits the device runtime's slow-path checks off. ptxas assembles a function
/// anew for each kernel that can reach it. For these functions that takes
/// longer than most kernels do, so a module with many kernels has them
/// assembled once, and linked in.
///
/// Gives nothing if a split would save little, or if a kernel may recurse: the
/// linker records no stack size for such a kernel.
std::optional<SplitPtx> splitOffColdCode(llvm::StringRef Ptx);

/// The registers that the functions in a file of checked, relocatable code may
/// have: those of its most frugal kernel, and at most what a full block allows.
std::optional<unsigned> registersOfFunctions(llvm::StringRef Ptx);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_PTX_H

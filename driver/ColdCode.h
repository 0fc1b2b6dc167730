// Splits the device runtime's slow-path checks off a module's PTX.
//
// ptxas assembles a function anew for each kernel that can reach it. For these
// functions that takes longer than most kernels do, so a module with many
// kernels has them assembled once, and linked in.

#ifndef CUCHECK_DRIVER_COLDCODE_H
#define CUCHECK_DRIVER_COLDCODE_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace cucheck::driver {

struct SplitPtx {
  /// Has stubs that call the cold functions, and keeps all variables.
  std::string Kernels;
  std::string Cold;
};

/// Gives nothing if a split would save little, or if a kernel may recurse: the
/// linker records no stack size for such a kernel.
std::optional<SplitPtx> splitOffColdCode(llvm::StringRef Ptx);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_COLDCODE_H

// Finds the clang that can load the plugin, and asks it about local GPUs.

#ifndef CUCHECK_DRIVER_CLANG_H
#define CUCHECK_DRIVER_CLANG_H

#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace cucheck::driver {

/// Tries CUCHECK_CLANG, the clang that cucheck was built with, then PATH.
llvm::Expected<std::string> findClang();

/// The distinct architectures of this machine's GPUs, such as "sm_90".
std::vector<std::string> localArchitectures(llvm::StringRef Clang);

/// The path of the system GCC's omp.h; empty if it has none.
std::string gccOpenMPHeader();

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_CLANG_H

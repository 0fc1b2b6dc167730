// Finds cucheck's own files, relative to the driver, and the clang that can
// load the plugin.

#ifndef CUCHECK_DRIVER_INSTALLATION_H
#define CUCHECK_DRIVER_INSTALLATION_H

#include "llvm/ADT/StringRef.h"

namespace cucheck::driver {

struct Installation {
  std::string Plugin;
  /// The header that every CUDA source starts with.
  std::string Prelude;
  /// Headers to use where the system has none of that name.
  std::string FallbackFolder;
  std::string LibraryFolder;
  std::string IncludeFolder;
};

/// The folder that holds bin/cucheck++.
llvm::StringRef installationPrefix();

Installation findInstallation();

/// Tries CUCHECK_CLANG, the clang that comes in a wheel, the one that cucheck
/// was built with, then PATH.
std::string findClang();

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_INSTALLATION_H

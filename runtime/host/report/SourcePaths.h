// Which source files are the user's, and where they are.

#ifndef CUCHECK_HOST_REPORT_SOURCEPATHS_H
#define CUCHECK_HOST_REPORT_SOURCEPATHS_H

#include "cucheck/abi/Abi.h"

#include <string>

namespace cucheck {

/// Learns the library folders and the relative paths of \p Module.
void addSourcePaths(const abi::Module &Module);

bool isLibraryFile(const std::string &Path);

/// A line table's \p Path without dots, and absolute if it is the user's.
std::string completePath(const std::string &Path);

} // namespace cucheck

#endif

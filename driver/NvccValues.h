// Splits the values of nvcc's flags as nvcc does.

#ifndef CUCHECK_DRIVER_NVCCVALUES_H
#define CUCHECK_DRIVER_NVCCVALUES_H

#include "NvccFlags.h"

namespace cucheck::driver {

/// Splits at commas that are neither quoted nor escaped. The name of a file or
/// folder that exists stays whole.
Command splitList(llvm::StringRef Value);

/// The value of -Xcompiler or the like: a list, whose items a shell then reads.
Command splitToolOptions(llvm::StringRef Value);

/// The value of -D. A comma separates only where a definition follows it.
Command splitDefinitions(llvm::StringRef Value);

/// The value of -code: names, perhaps in brackets or quotes.
std::vector<std::string> splitCode(llvm::StringRef Value);

/// The value of -gencode: arch=A,code=C.
CodeRequest parseGencode(llvm::StringRef Value);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_NVCCVALUES_H

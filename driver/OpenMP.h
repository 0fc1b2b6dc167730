// Clang's OpenMP code needs LLVM's library. With GCC's, clang would ignore the
// pragmas, and code that divides its work by thread number would do one share.

#ifndef CUCHECK_DRIVER_OPENMP_H
#define CUCHECK_DRIVER_OPENMP_H

#include "Commands.h"

namespace cucheck::driver {

/// Adds the options that find the library, or fails if it is needed and
/// missing.
llvm::Error provideOpenMP(Job &J);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_OPENMP_H

// What the driver says about itself. CMake and Meson read it, take the driver
// for nvcc, and so give it nvcc's flags and leave the device link to it.

#ifndef CUCHECK_DRIVER_IDENTITY_H
#define CUCHECK_DRIVER_IDENTITY_H

#include "Commands.h"

namespace cucheck::driver {

/// Answers --version.
void showVersions(const Arguments &Args);

/// For a link with -v: prints the `#$` lines of nvcc's that CMake reads, and
/// has the linker's command show the full paths of cucheck's libraries.
void describeLink(Job &J);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_IDENTITY_H

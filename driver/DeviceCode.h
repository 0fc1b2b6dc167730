// Turns PTX into machine code and fat binaries, and links relocatable device
// code, with the toolkit's programs and in the formats that nvcc uses.

#ifndef CUCHECK_DRIVER_DEVICECODE_H
#define CUCHECK_DRIVER_DEVICECODE_H

#include "Commands.h"

namespace cucheck::driver {

void assemble(Job &J, const std::string &Ptx, llvm::StringRef Machine,
              const std::string &Cubin);

/// \p PtxFiles has one file for each of the job's targets.
void makeFatBinary(Job &J, llvm::StringRef Stem,
                   llvm::ArrayRef<std::string> PtxFiles,
                   const std::string &Output);

/// Clang names relocatable code after its source's path as written, which two
/// objects of a program can share. This names it after \p Identifier instead.
void renameDeviceModule(const std::string &Object, llvm::StringRef Identifier);

/// Whether an object or archive among the job's inputs awaits a device link.
bool hasRelocatableDeviceCode(const Job &J);

/// Writes an object that holds the linked device code of the job's inputs, and
/// registers it when the program starts.
void linkDeviceCode(Job &J, const std::string &Object);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_DEVICECODE_H

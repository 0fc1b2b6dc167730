// Decides which device code to generate, from nvcc's flags and clang's.

#ifndef CUCHECK_DRIVER_ARCHITECTURES_H
#define CUCHECK_DRIVER_ARCHITECTURES_H

#include "Arguments.h"
#include "CudaToolkit.h"

namespace cucheck::driver {

/// One compilation to PTX, and what becomes of it. Names lack their "sm_".
struct GpuTarget {
  std::string Name;
  /// The GPUs that the PTX is assembled for.
  std::vector<std::string> Machines;
  bool EmbedsPtx = false;
};

/// At least one target, oldest first.
std::vector<GpuTarget> chooseTargets(const Arguments &Args,
                                     llvm::StringRef Clang,
                                     const CudaToolkit &Cuda);

/// 90 for "90" and for "90a".
unsigned architectureNumber(llvm::StringRef Name);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_ARCHITECTURES_H

// Finds the CUDA Toolkit, in NVIDIA's, pip's and conda's layouts.

#ifndef CUCHECK_DRIVER_CUDATOOLKIT_H
#define CUCHECK_DRIVER_CUDATOOLKIT_H

#include "Support.h"

namespace cucheck::driver {

struct CudaToolkit {
  /// What clang takes as --cuda-path: it holds nvvm/.
  std::string Root;
  /// Holds ptxas and fatbinary.
  std::string ToolFolder;
  std::vector<std::string> IncludeFolders;
  std::string LibraryFolder;
  /// The linker arguments that name cudart; empty if the toolkit has none.
  std::vector<std::string> Cudart;

  std::string tool(llvm::StringRef Name) const {
    return joinPath(ToolFolder, Name);
  }
  bool hasDeviceRuntime() const;
};

/// Tries \p Requested, CUDA_PATH, CUDA_HOME, the toolkit that cucheck was built
/// with, nvcc on PATH, /usr/local/cuda, then NVIDIA's wheels beside cucheck's.
/// A folder that the user named must hold a toolkit: another is never taken in
/// its place. If it is not \p Needed, there may be no result.
std::optional<CudaToolkit> findCudaToolkit(llvm::StringRef Requested,
                                           bool Needed);

} // namespace cucheck::driver

#endif // CUCHECK_DRIVER_CUDATOOLKIT_H

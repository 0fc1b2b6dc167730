// A C++ compiler that links a program for the CPU device may be given NVIDIA's
// libcudart.so ahead of this library, as with CMake's CUDA::cudart. This sends
// the program's calls here all the same.

#include "Support.h"
#include "support/Rebinding.h"

#include <dlfcn.h>

namespace cucheck::cpu {

/// This runs before the constructors that register kernels, since their
/// objects depend on this library.
[[gnu::constructor]] static void takeOverCudart() {
  // A program that loads this library by dlopen may be using a GPU already.
  void *Own = libraryAt(findGlobally("__cucheck_cpu_barrier"));
  void *Cudart = libraryAt(findGlobally("__cudaRegisterFatBinary"));
  std::vector<Rebinding> Functions;
  if (Own && Cudart && Cudart != Own)
    for (const char *Name :
         exportedNames(reinterpret_cast<void *>(&takeOverCudart)))
      if (void *Old = dlsym(Cudart, Name); libraryAt(Old) == Cudart)
        Functions.push_back({Name, Old, dlsym(Own, Name)});
  dlerror();
  if (!Functions.empty() && !rebind(Functions))
    stop("cucheck: error: the CPU device cannot take the place of NVIDIA's "
         "libcudart; link the program with cucheck++ --device=cpu");
}

} // namespace cucheck::cpu

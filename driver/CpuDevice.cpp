#include "CpuDevice.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cucheck::driver {

GpuTarget cpuTarget() { return {"80", {"80"}}; }

Command cpuCompilerOptions() {
  // The last option keeps -g for optimised device code.
  return {"-fplugin-arg-cucheck-device=cpu", "-DCUCHECK_CPU_DEVICE",
          "--cuda-noopt-device-debug"};
}

bool isGpuLibrary(const Argument &A) {
  static const Regex Pattern(
      "^(-l|(-l:|.*/)?lib)(cuda|cudart|cudadevrt|cublas(Lt)?|cufftw?|curand|"
      "cusolver(Mg)?|cusparse(Lt)?|cudnn|cutensor|nccl|npp[a-z]*|nvjpeg|nvrtc|"
      R"(nvJitLink)(_static)?(\.a|\.so[.0-9]*)?$)");
  return A.Role == Argument::Kind::LinkerInput &&
         Pattern.match(join(A.Words, ""));
}

} // namespace cucheck::driver

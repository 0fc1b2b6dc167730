// Kernel attributes, for both the cudart and the driver functions.

#ifndef CUCHECK_CPU_API_KERNELS_H
#define CUCHECK_CPU_API_KERNELS_H

#include "device/Modules.h"

namespace cucheck::cpu {

cudaFuncAttributes attributesOf(const Function &F);
/// \p Which is a cudaFuncAttribute or a CUfunction_attribute: same values.
void setAttribute(Function &F, int Which, int Value);

/// Throws unless \p Attribute can be ignored without changing the results.
void checkLaunchAttribute(const cudaLaunchAttribute &Attribute);

} // namespace cucheck::cpu

#endif

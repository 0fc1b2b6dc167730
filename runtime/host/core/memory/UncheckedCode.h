// Finds out whether the program has host code of its own that cucheck did not
// compile: `main`, or a function that checked code calls and that is declared
// outside the system's and CUDA's headers.

#ifndef CUCHECK_HOST_CORE_MEMORY_UNCHECKEDCODE_H
#define CUCHECK_HOST_CORE_MEMORY_UNCHECKEDCODE_H

#include "cucheck/abi/Bias.h"

namespace cucheck {

/// Takes note of a checked translation unit.
void addLinkage(const abi::bias::Linkage &Unit);

} // namespace cucheck

#endif

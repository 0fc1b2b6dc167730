// The buffers on this thread's stack that checked code has announced.

#ifndef CUCHECK_HOST_CORE_MEMORY_STACKVARIABLES_H
#define CUCHECK_HOST_CORE_MEMORY_STACKVARIABLES_H

#include "cucheck/abi/Abi.h"

#include <optional>

namespace cucheck {

/// \p Owner is the frame pointer of the function that has the variable.
void enterVariable(const abi::Global &Variable, const void *Owner);
void leaveVariable(const void *Address);

std::optional<abi::Global> findStackVariable(uintptr_t Address);

} // namespace cucheck

#endif

// __managed__ variables, which cudart places when it loads their module.

#ifndef CUCHECK_HOST_CORE_MEMORY_MANAGEDVARIABLES_H
#define CUCHECK_HOST_CORE_MEMORY_MANAGEDVARIABLES_H

#include "cucheck/abi/Abi.h"

namespace cucheck {

/// Each file that names the variable calls this, and only the one that defines
/// it knows its line.
void addManagedVariable(const abi::Global &Variable);

} // namespace cucheck

#endif

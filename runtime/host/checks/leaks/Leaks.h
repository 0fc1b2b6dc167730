// Memory that is still allocated at exit.

#ifndef CUCHECK_HOST_CHECKS_LEAKS_LEAKS_H
#define CUCHECK_HOST_CHECKS_LEAKS_LEAKS_H

#include "core/memory/Allocation.h"

#include <vector>

namespace cucheck {

/// Reports those of \p Allocations that are live, one report for each site.
void reportLeaks(const std::vector<AllocationRef> &Allocations);

} // namespace cucheck

#endif

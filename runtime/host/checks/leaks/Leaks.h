// Reports CUDA memory that is still allocated at exit, once for each site.

#ifndef CUCHECK_HOST_CHECKS_LEAKS_LEAKS_H
#define CUCHECK_HOST_CHECKS_LEAKS_LEAKS_H

#include "core/Check.h"
#include "core/memory/Allocation.h"

namespace cucheck {

struct LeakCheck : Check {
  static void processEnds();
};

/// Removes from \p Blocks what the program's own malloc or operator new
/// allocated when one of those libraries called it.
void removeLibraryBlocks(std::vector<AllocationRef> &Blocks);

} // namespace cucheck

#endif

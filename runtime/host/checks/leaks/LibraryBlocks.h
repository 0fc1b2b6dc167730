// A replaced malloc or operator new also serves the C and C++ libraries, which
// keep some blocks, such as the buffers of the standard streams, for good.

#ifndef CUCHECK_HOST_CHECKS_LEAKS_LIBRARYBLOCKS_H
#define CUCHECK_HOST_CHECKS_LEAKS_LIBRARYBLOCKS_H

#include "core/memory/Allocation.h"

namespace cucheck {

/// Removes from \p Blocks what the program's own malloc or operator new
/// allocated when one of those libraries called it.
void removeLibraryBlocks(std::vector<AllocationRef> &Blocks);

} // namespace cucheck

#endif

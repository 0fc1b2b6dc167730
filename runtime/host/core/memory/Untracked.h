// Memory that no wrapper has seen allocated.

#ifndef CUCHECK_HOST_CORE_MEMORY_UNTRACKED_H
#define CUCHECK_HOST_CORE_MEMORY_UNTRACKED_H

#include "core/memory/Allocation.h"
#include "support/Readable.h"

#include <optional>

namespace cucheck {

/// The heap block, stack variable or global variable at \p Address, or null.
AllocationRef findHostObject(uintptr_t Address);

/// What the driver has at \p Address, or null.
AllocationRef askDriver(uintptr_t Address);

/// The driver's id of the buffer at \p Address: 0 if there is none, and nothing
/// if the driver cannot tell any more.
std::optional<uint64_t> bufferIdAt(uintptr_t Address);

} // namespace cucheck

#endif

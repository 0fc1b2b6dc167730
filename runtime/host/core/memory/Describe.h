// The words that reports use for memory.

#ifndef CUCHECK_HOST_CORE_MEMORY_DESCRIBE_H
#define CUCHECK_HOST_CORE_MEMORY_DESCRIBE_H

#include "core/memory/Allocation.h"
#include "report/Report.h"

namespace cucheck {

/// "device memory", "host stack memory" and so on.
const char *kindName(Memory Kind);

/// The CUDA function that releases such memory, or null if none does.
const char *deallocatorOf(Memory Kind);
const char *deallocatorOf(const Allocation &A);

/// The quoted \p Name, else the allocation's own, else "a block of ...".
std::string nameOf(const Allocation &A, std::string_view Name = "");

/// "'v', which is host heap memory", or "a block of host heap memory".
std::string nameAndKind(const Allocation &A, std::string_view Name);

/// "'v' holds 64 floats (256 bytes) of host heap memory"
std::string describeSize(const Allocation &A, std::string_view Name,
                         const ElementType &Element);

/// "1000 ints (4000 bytes)", or just the bytes.
std::string extent(uint64_t Size, const ElementType &Element);

/// Notes where \p A was allocated or declared, and where it was freed.
void noteHistory(Report &R, const Allocation &A, std::string_view Name = "",
                 bool WithFree = true);

/// Gives the memory of a Thrust vector the name that \p Site has for the
/// vector, an object of \p Size bytes.
void nameVector(const void *Vector, size_t Size, abi::Site &Site);

enum class Overrun { Before, After };

/// Shows where an access fell: "[0 ........ 999] X", for an object of \p Count
/// elements.
inline std::string picture(uint64_t Count, Overrun Where) {
  std::string Box =
      Count ? cat("[0 ", std::string(28, '.'), " ", Count - 1, "]") : "[]";
  return Where == Overrun::Before ? cat("X ", Box) : cat(Box, " X");
}

} // namespace cucheck

#endif

// Holds freed CUDA memory back, so that a stale pointer still finds it freed
// rather than finding the next allocation. Memory from a pool is not held: see
// OrderedFrees.h.

#ifndef CUCHECK_HOST_CORE_MEMORY_QUARANTINE_H
#define CUCHECK_HOST_CORE_MEMORY_QUARANTINE_H

#include "core/memory/Allocation.h"

namespace cucheck {

/// Its methods take the state lock themselves, and must be called without it:
/// giving memory back waits for the device.
class Quarantine {
public:
  /// Whether a block of \p Size bytes can be held at all.
  static bool takes(size_t Size);

  /// Takes \p A, which no kernel uses any more.
  void admit(const AllocationRef &A, const Place &FreedAt);

  /// Gives everything back. Returns whether there was anything.
  bool drain();

  /// How much more memory the current device would have free after drain().
  size_t heldDeviceBytes() const;

private:
  bool evict();

  std::deque<AllocationRef> Blocks;
  size_t Bytes = 0;
};

} // namespace cucheck

#endif

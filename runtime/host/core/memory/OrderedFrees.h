// Follows memory that is freed and reused in stream order.
//
// Such memory gets no quarantine and no padding, because programs can read a
// pool's statistics and see what it reuses. So the host can run ahead of the
// device, and give an address to a new buffer while kernels that know it as the
// old one have yet to run. Each kernel must find the bounds of its own time:
//
//   cudaFreeAsync      the stream marks the buffer's table record freed
//   cudaMallocAsync    if the new buffer starts where the old one did and fits
//                      in its record, the stream writes the new size into it;
//                      if it covers the old one, its bounds do for both;
//                      otherwise it stays out of the table for the time being
//   afterwards         once the stream has passed the free, the host enters
//                      each buffer with its own bounds

#ifndef CUCHECK_HOST_CORE_MEMORY_ORDEREDFREES_H
#define CUCHECK_HOST_CORE_MEMORY_ORDEREDFREES_H

#include "core/Context.h"
#include "core/memory/Allocation.h"

#include <optional>

namespace cucheck {

/// Needs the state lock.
class OrderedFrees {
public:
  /// Call it before the driver gets \p Block back: at once, or when \p Stream
  /// gets there. \p Block may be one that unchecked code allocated.
  void release(const AllocationRef &Block, const Place &At,
               std::optional<CUstream> Stream);

  /// Adds \p New to the registry. \p Stream is the one that it was allocated
  /// in, if any.
  void track(const AllocationRef &New, std::optional<CUstream> Stream);

  /// Whether a kernel that is under way may know the bytes of \p A as an
  /// earlier buffer's.
  bool isContested(const Allocation &A) const;

  /// Before the table is published: catches up with the streams, and drops
  /// freed buffers whose address unchecked code has been given.
  void refresh();

private:
  /// A free, or the reuse of a record, that its stream may not have reached.
  struct Pending {
    uintptr_t Lo, Hi;
    CUstream Stream;
    CUevent Reached;
    uint64_t ContextId;
    /// The record that the stream writes to, or 0.
    uint32_t Pinned;
  };
  /// A buffer that is not in the table with its own bounds.
  struct Waiting {
    AllocationRef Block;
    /// Where its record ends, if it has one.
    uintptr_t Hi;
  };

  void addPending(const Allocation &Block, CUstream Stream);
  bool overlapsPending(uintptr_t Lo, uintptr_t Hi) const;
  bool overlapsRecord(const Allocation &A) const;
  bool dropFinished();
  void settle();
  void remember(const AllocationRef &Block);

  std::vector<Pending> Frees;
  std::vector<Waiting> Unsettled;
  /// The latest freed buffers, which kernels still find in the table.
  std::deque<AllocationRef> Recent;
};

} // namespace cucheck

#endif

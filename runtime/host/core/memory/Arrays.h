// CUDA arrays. Their handles cannot be confirmed with the driver, and unchecked
// code can make them too, so the records mostly explain what CUDA has rejected.

#ifndef CUCHECK_HOST_CORE_MEMORY_ARRAYS_H
#define CUCHECK_HOST_CORE_MEMORY_ARRAYS_H

#include "core/memory/Allocation.h"

#include <cuda_runtime_api.h>
#include <deque>
#include <map>

namespace cucheck {

/// Its Base is the handle.
struct Array : Allocation {
  /// In bytes, rows and slices.
  cudaExtent Extent{};
  /// 0 for the formats that have no plain elements.
  size_t ElementSize = 0;
  /// The handle points into the heap, which shows if unchecked code frees it.
  bool IsOnHeap = false;

  Array(const void *HandleAt, const cudaChannelFormatDesc &Format,
        cudaExtent Elements);
  /// False also if its context is gone. Needs the state lock.
  bool isLive() const;
};

using ArrayRef = std::shared_ptr<Array>;

/// Needs the state lock.
struct ArrayRecords {
  std::map<uintptr_t, ArrayRef> ByHandle;
  /// The latest, oldest first.
  std::deque<ArrayRef> Freed;

  /// These return null if there is none.
  ArrayRef find(const void *Handle) const;
  ArrayRef findLive(const void *Handle) const;
};

/// Those whose context still exists.
std::vector<AllocationRef> liveArrays();

} // namespace cucheck

#endif

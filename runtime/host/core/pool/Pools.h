// Slices that the program's own pools cut from CUDA allocations.

#ifndef CUCHECK_HOST_CORE_POOL_POOLS_H
#define CUCHECK_HOST_CORE_POOL_POOLS_H

#include "core/pool/SliceSet.h"
#include "report/Report.h"
#include "support/Basics.h"

namespace cucheck {

struct SliceRequest {
  const void *Owner;
  uintptr_t Start;
  size_t Size;
  /// May be null.
  const char *Name;
  abi::SliceSource Source;
};

/// Finds the program's call. That is put off because most allocators hand out
/// host memory, which is ignored.
using LazyPlace = FunctionRef<Place()>;

/// These ignore memory that is not CUDA's. Unless a slice is declared, they
/// also ignore what unchecked code has allocated.
void addSlice(const SliceRequest &Request, LazyPlace At);
void releaseSlice(const void *Owner, uintptr_t Start, LazyPlace At);
void releaseAllSlices(const void *Owner, LazyPlace At);

/// The slice of \p Whole that a pointer computed from \p Root is held to.
/// This and the rest need the state lock.
SliceMatch findSlice(const Allocation &Whole, uintptr_t Root,
                     abi::Lineage From);

/// Whether the program has given \p Whole back to an allocator's cache.
bool isCached(const Allocation &Whole);

/// Notes the allocation that \p A is a slice of, if it is one.
void notePool(Report &R, const Allocation &A);

/// After a kernel is given a pointer into \p Whole that is no slice's. What it
/// computes from that may equal the start of a slice by chance, so the table
/// drops them all.
void recordWholeUse(Allocation &Whole, uintptr_t Pointer);

/// The object to name for bounds in \p Whole that a kernel has looked up: a
/// slice, or else \p Whole.
AllocationRef findSliceByBounds(const AllocationRef &Whole, uintptr_t Start,
                                size_t Size);

} // namespace cucheck

#endif

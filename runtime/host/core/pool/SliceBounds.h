// The bounds that kernels find in the table for a pointer to the start of a
// slice. A kernel may run long after its launch, and a graph again and again,
// so these only ever grow: slices that have shared a byte share their bounds.

#ifndef CUCHECK_HOST_CORE_POOL_SLICEBOUNDS_H
#define CUCHECK_HOST_CORE_POOL_SLICEBOUNDS_H

#include "core/memory/Allocation.h"

namespace cucheck {

/// Gives the table the bounds of a slice of \p Whole. These need the state
/// lock.
void addSliceBounds(Allocation &Whole, uintptr_t Start, size_t Size);

/// Takes the slices in \p Freed, a slice or a whole pool, out of the table. The
/// pool's cursor may now point at the start of one.
void hideSliceBounds(const Allocation &Freed);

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

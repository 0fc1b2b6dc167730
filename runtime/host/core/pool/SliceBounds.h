// The bounds that kernels find in the table for a pointer to the start of a
// slice. A kernel may run long after its launch, and a graph again and again,
// so these only ever grow: slices that have shared a byte share their bounds.

#ifndef CUCHECK_HOST_CORE_POOL_SLICEBOUNDS_H
#define CUCHECK_HOST_CORE_POOL_SLICEBOUNDS_H

#include "core/memory/Allocation.h"

namespace cucheck {

/// Notes a slice of \p Whole. These need the state lock.
void addFootprint(Allocation &Whole, uintptr_t Start, size_t Size);

/// Notes that the slices in \p Freed, a slice or a whole pool, may be gone. The
/// pool's cursor can then point at the start of one.
void hideFootprints(const Allocation &Freed);

/// Notes that a kernel is given a pointer into \p Whole that is no slice's.
/// What it computes from that may equal the start of a slice by chance.
void noteWholeUse(Allocation &Whole, uintptr_t Pointer);

/// The object to name for bounds in \p Whole that a kernel has looked up: a
/// slice, or else \p Whole.
AllocationRef findFootprint(const AllocationRef &Whole, uintptr_t Start,
                            size_t Size);

} // namespace cucheck

#endif

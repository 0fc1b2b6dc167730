// Groups neighbouring accesses under one test. A branch before each would keep
// their loads from overlapping and from being joined into vectors.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_SEGMENTS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_SEGMENTS_H

#include "device/checks/bounds/guards/Ranges.h"

namespace cucheck {

/// A run of instructions in one block, from its first check's to its last's.
struct Segment {
  llvm::MutableArrayRef<CheckedAccess> Checks;
  /// Computed before the run. It is true exactly if all its accesses are
  /// aligned and within their bounds.
  llvm::Value *Passes;
  llvm::SmallVector<Range, 2> Ranges;
};

enum class Grouping {
  /// Each instruction is a segment.
  None,
  Copied,
  /// A run that is not to be copied can be longer, and can hold barriers.
  Batched,
};

/// \p Checks are in the order of their instructions. Emits the tests, and moves
/// address arithmetic up to them, but leaves the control flow alone.
llvm::SmallVector<Segment, 0>
formSegments(llvm::MutableArrayRef<CheckedAccess> Checks,
             llvm::ScalarEvolution &Evolution, Grouping Kind);

} // namespace cucheck

#endif

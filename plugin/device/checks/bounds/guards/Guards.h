// Turns a segment's test into control flow.
//
//       br %passes, fast, slow
//   fast:                       slow:
//       the segment as it was       a copy in which each access first asks
//                                   __cucheck_check, and is skipped if refused
//
// Where a failure is fatal there is no copy: the slow path reports and traps.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_GUARDS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_GUARDS_H

#include "device/checks/bounds/guards/Segments.h"

namespace cucheck {

void emitGuards(llvm::ArrayRef<Segment> Segments, const Caller &From,
                DeviceRuntime &Runtime);

/// For a function with too many checks for that. The slow path makes one call
/// for each range, and leads back to the segment. Any error ends the kernel.
void emitBatchedGuards(llvm::ArrayRef<Segment> Segments, const Caller &From,
                       BoundsContext &Context);

} // namespace cucheck

#endif

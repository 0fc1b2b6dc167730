// What the parts of the bounds check share while they instrument a module.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_BOUNDSCONTEXT_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_BOUNDSCONTEXT_H

#include "device/checks/bounds/BoundedCalls.h"
#include "device/checks/bounds/FrameRecords.h"
#include "device/checks/bounds/early/MergedAccesses.h"
#include "device/core/Context.h"

namespace cucheck {

struct BoundsContext : DeviceContext {
  BoundsContext(const DeviceContext &Common, const MergedAccesses &Merges)
      : DeviceContext(Common), Merges(Merges), Variables(Facts, Descriptors) {}

  const MergedAccesses &Merges;
  FrameRecords Variables;
  BoundedFunctions Bounded;
};

/// What the runtime is told of the code that calls it.
struct Caller {
  /// The number of the launch that it runs in, or 0; an i32.
  llvm::Value *Launch;
  /// The frame records that it can see, as Abi.h describes them; an i64.
  llvm::Value *Scope;
};

} // namespace cucheck

#endif

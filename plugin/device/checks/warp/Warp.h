// The parts of the check of warp masks.

#ifndef CUCHECK_DEVICE_CHECKS_WARP_WARP_H
#define CUCHECK_DEVICE_CHECKS_WARP_WARP_H

#include "device/core/OptionalRuntime.h"

#include "llvm/ADT/MapVector.h"

namespace cucheck {

//===-- Bypasses.cpp ------------------------------------------------------===//

/// Gives a Bypass placeholder to each of \p Operations that lanes may skip and
/// then go on working. Call it before any check adds a branch.
void markBypasses(llvm::ArrayRef<llvm::Instruction *> Operations);

//===-- AbsentValues.cpp --------------------------------------------------===//

/// For each shuffle, the lanes that take part in it; an i32.
using PresentLanes = llvm::MapVector<llvm::Instruction *, llvm::Value *>;

/// Follows the values that come from other lanes than those, and reports one
/// that reaches memory or the output.
void checkAbsentValues(const PresentLanes &Shuffles, FunctionVersion &Version,
                       DeviceContext &Context, OptionalRuntime &Runtime);

} // namespace cucheck

#endif

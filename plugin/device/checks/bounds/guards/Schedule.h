// Orders loads so that one test can serve several.
//
//   i = index[0]; x = data[i]; j = index[1]; y = data[j]
// would need a test before each load but the first, and none could start before
// the one ahead of it was back. This makes it
//   i = index[0]; j = index[1]; x = data[i]; y = data[j]

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_SCHEDULE_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_SCHEDULE_H

#include "device/checks/bounds/CheckedAccess.h"

namespace cucheck {

/// Also puts \p Checks in the order of their instructions.
void scheduleLoads(llvm::Function &F,
                   llvm::MutableArrayRef<CheckedAccess> Checks,
                   bool MayReorder);

} // namespace cucheck

#endif

// Has the runtime record the biased pointers that device code lets escape (see
// abi/Bias.h).
//
//   %q = getelementptr i8, ptr %p, i64 %n
//   store ptr %q, ptr %table
// gains, before the store,
//   call void @__cucheck_escape(%q, the bounds of %p)

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_ESCAPES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_ESCAPES_H

#include "device/checks/bounds/Provenance.h"

namespace cucheck {

/// The uses at which a pointer, or an address as an integer, may have an offset
/// and goes where its bounds do not follow. Call it before checks are added.
llvm::SmallVector<llvm::Use *> findEscapingUses(llvm::Function &F,
                                                const BoundsContext &Context);

void recordEscapes(llvm::ArrayRef<llvm::Use *> Uses, Provenance &Pointers,
                   DeviceRuntime &Runtime);

} // namespace cucheck

#endif

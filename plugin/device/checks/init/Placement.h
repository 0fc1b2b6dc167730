// Adds the placeholders of the init check to a function.

#ifndef CUCHECK_DEVICE_CHECKS_INIT_PLACEMENT_H
#define CUCHECK_DEVICE_CHECKS_INIT_PLACEMENT_H

#include "device/core/Exemptions.h"

namespace cucheck {

/// Every write gets one, but of the reads only the user's own.
void addInitPlaceholders(llvm::Function &F, const SourceFacts &Facts,
                         const Exemptions &Exempt);

} // namespace cucheck

#endif

// Adds the notes of the race and barrier checks to a function.

#ifndef CUCHECK_DEVICE_SHADOW_RACENOTES_H
#define CUCHECK_DEVICE_SHADOW_RACENOTES_H

#include "device/Exemptions.h"
#include "device/shadow/Authors.h"

namespace cucheck {

void addRaceNotes(llvm::Function &F, Authors &Who, const Exemptions &Exempt);

} // namespace cucheck

#endif

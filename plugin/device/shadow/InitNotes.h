// Adds the notes of the init check to a function.

#ifndef CUCHECK_DEVICE_SHADOW_INITNOTES_H
#define CUCHECK_DEVICE_SHADOW_INITNOTES_H

#include "device/Exemptions.h"
#include "device/shadow/Authors.h"

namespace cucheck {

/// Turns the user's small copies into loads and stores, whose values can be
/// followed.
void splitCopies(llvm::Function &F, Authors &Who);

/// Every write is noted, but only the user's own reads.
void addInitNotes(llvm::Function &F, Authors &Who, const Exemptions &Exempt);

} // namespace cucheck

#endif

// Adds the notes of the race and barrier checks to a function.

#ifndef CUCHECK_DEVICE_SHADOW_RACENOTES_H
#define CUCHECK_DEVICE_SHADOW_RACENOTES_H

#include "device/Exemptions.h"
#include "device/UsedBytes.h"
#include "device/shadow/Authors.h"

namespace cucheck {

/// A read is noted only for the pieces of \p Unit bytes that are \p Used.
void addRaceNotes(llvm::Function &F, Authors &Who, const Exemptions &Exempt,
                  UsedBytes Used, uint64_t Unit);

/// The smallest piece of a word that \p M writes in shared memory. To tell
/// finer pieces of a read apart would only cost state.
uint64_t sharedWriteUnit(llvm::Module &M);

} // namespace cucheck

#endif

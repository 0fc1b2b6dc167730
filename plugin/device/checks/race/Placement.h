// Adds the placeholders of the race and barrier checks to a function.

#ifndef CUCHECK_DEVICE_CHECKS_RACE_PLACEMENT_H
#define CUCHECK_DEVICE_CHECKS_RACE_PLACEMENT_H

#include "device/core/Exemptions.h"

namespace cucheck {

/// A read is marked only for those pieces of \p Unit bytes that the program
/// goes on to use.
void addRacePlaceholders(llvm::Function &F, const SourceFacts &Facts,
                         const Exemptions &Exempt, uint64_t Unit);

/// The smallest piece of a word that \p M writes in shared memory. Telling
/// finer pieces of a read apart would only cost state.
uint64_t sharedWriteUnit(llvm::Module &M);

} // namespace cucheck

#endif

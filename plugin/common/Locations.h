// Source positions of instructions.

#ifndef CUCHECK_COMMON_LOCATIONS_H
#define CUCHECK_COMMON_LOCATIONS_H

#include "common/Authors.h"

#include "llvm/ADT/SmallVector.h"

namespace cucheck {

struct Frame {
  Position Where;
  llvm::StringRef Function;
};

std::string pathOf(const llvm::DIScope &Scope);

/// The location of \p I or, if the optimiser dropped it, that of the nearest
/// instruction of the same expression.
const llvm::DILocation *bestLocation(const llvm::Instruction &I);

/// \p Location and the calls it was inlined through, innermost first, without
/// those in libraries. If all are in libraries, it gives the outermost.
llvm::SmallVector<Frame, 4> userFrames(const llvm::DILocation *Location,
                                       const SourceFacts &Facts);

} // namespace cucheck

#endif

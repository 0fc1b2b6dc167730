// Recognises a program that learns of a failure from the call's answer:
//
//   cudaMalloc(&p, n);
//   if (!p) ...

#ifndef CUCHECK_HOST_TESTEDANSWERS_H
#define CUCHECK_HOST_TESTEDANSWERS_H

#include "common/SourceFacts.h"

#include "llvm/IR/InstrTypes.h"

namespace cucheck {

/// Whether what \p Call stores through its first argument is at once compared
/// with null, 0, 1 or -1. Only tests, other CUDA calls and calls for a
/// value may come between.
/// For code that is not optimised yet.
bool isAnswerTested(const llvm::CallBase &Call, const SourceFacts &Facts);

} // namespace cucheck

#endif

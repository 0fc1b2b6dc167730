// Keeps host loops fast under the init and race checks. Most of them run while
// the host has no unwritten bytes and no stream is using its memory, and then
// there is nothing to find:
//
//   loop               =>    if (the runtime has nothing to look for)
//                              a copy of the loop that gets no checks
//                            else
//                              loop

#ifndef CUCHECK_HOST_QUIETLOOPS_H
#define CUCHECK_HOST_QUIETLOOPS_H

#include "common/SourceFacts.h"

#include "llvm/IR/Module.h"

namespace cucheck {

/// Copies the loops that can neither call CUDA nor wait for another thread.
/// Call it before the checks are added.
void copyQuietLoops(llvm::Module &M, const SourceFacts &Facts);

bool isInQuietLoop(const llvm::Instruction &I);

} // namespace cucheck

#endif

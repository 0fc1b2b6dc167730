// Tells whether a local variable is in scope at an instruction.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_LIFETIMES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_LIFETIMES_H

#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

#include <map>

namespace cucheck {

class Lifetimes {
public:
  /// An i1, for which phis may be added.
  llvm::Value *hasEnded(llvm::AllocaInst &Local, llvm::Instruction &At);

private:
  std::map<llvm::AllocaInst *, llvm::SSAUpdater> Flags;
};

} // namespace cucheck

#endif

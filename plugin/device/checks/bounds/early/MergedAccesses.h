// The optimiser merges the like accesses that two branches end with:
//
//   if (c) a[i] = 1;
//   else   b[i] = 2;      becomes      (c ? a : b)[i] = c ? 1 : 2;
//
// What is left has the line of one of them. To stand in the optimiser's way
// would change the program, so this only remembers what each access was made
// from. The choice among those values then tells the line too.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_MERGEDACCESSES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_MERGEDACCESSES_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

namespace cucheck {

class MergedAccesses {
public:
  /// Call it often, while the optimiser runs.
  void observe(llvm::Function &F);

  using Describer =
      llvm::function_ref<llvm::Constant *(const llvm::DILocation *)>;

  /// A choice among the descriptions of the accesses that \p Access was merged
  /// from. Null if it was not, or if nothing tells them apart.
  llvm::Value *emitChoice(llvm::Instruction &Access, Describer Describe) const;

  struct Original {
    llvm::DenseSet<llvm::hash_code> Inputs;
    /// The accesses that it may be merged with.
    llvm::SmallMapVector<llvm::hash_code, const llvm::DILocation *, 2> Peers;
  };

private:
  /// By location and opcode.
  llvm::DenseMap<llvm::hash_code, Original> Known;
};

} // namespace cucheck

#endif

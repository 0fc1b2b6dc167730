// Remembers the lines that reports must name, and that the optimiser loses. It
// drops the line of an access that it moves out of a loop, and it merges the
// like accesses that two branches end with:
//
//   if (c) a[i] = 1;
//   else   b[i] = 2;      becomes      (c ? a : b)[i] = c ? 1 : 2;
//
// What is left has the line of one of them. To stand in the optimiser's way
// would change the program, so this only remembers what each access was made
// from. The choice among those values then tells the line too.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_SOURCELINES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_SOURCELINES_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/ValueMap.h"

namespace cucheck {

class SourceLines {
public:
  /// Call it often, while the optimiser runs.
  void observe(llvm::Function &F);

  /// Puts back the lines that accesses have lost since the last call.
  void restore(llvm::Function &F);

  /// Call it while the module is still there.
  void releaseInstructions() { Lines.clear(); }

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
  struct Config : llvm::ValueMapConfig<const llvm::Value *> {
    static constexpr bool FollowRAUW = false;
  };
  llvm::ValueMap<const llvm::Value *, llvm::DILocation *, Config> Lines;
  /// By location and opcode.
  llvm::DenseMap<llvm::hash_code, Original> Known;
};

} // namespace cucheck

#endif

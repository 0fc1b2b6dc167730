// The optimiser drops the location of an access that it moves out of a loop. A
// report must name that line, so it is remembered and put back.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_LINEKEEPER_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_EARLY_LINEKEEPER_H

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/ValueMap.h"

namespace cucheck {

class LineKeeper {
public:
  /// Call it often: what appears and moves between two calls is not helped.
  void update(llvm::Function &F);

  /// Call it while the module is still there.
  void forget() { Known.clear(); }

private:
  struct Config : llvm::ValueMapConfig<const llvm::Value *> {
    static constexpr bool FollowRAUW = false;
  };
  llvm::ValueMap<const llvm::Value *, llvm::DILocation *, Config> Known;
};

} // namespace cucheck

#endif

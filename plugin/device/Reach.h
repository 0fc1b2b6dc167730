// What a kernel asks of its launch, by way of its own code and its callees'.

#ifndef CUCHECK_DEVICE_REACH_H
#define CUCHECK_DEVICE_REACH_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"

namespace cucheck {

struct Reach {
  /// The kernel and all that it calls directly.
  llvm::SmallSetVector<llvm::Function *, 8> Functions;
  bool LooksUp = false;
  bool UsesHeap = false;
  bool Recurses = false;
  /// It calls through a pointer, or into another file.
  bool CallsUnknown = false;
};

Reach explore(llvm::Function &Kernel);

/// Whether \p F, before it has its checks, does so little that it is sure to
/// need few registers.
bool isTiny(const llvm::Function &F);

} // namespace cucheck

#endif

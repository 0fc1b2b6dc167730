// Walks forward from a root to the pointers that may be computed from it. Their
// offsets are found without taking an address, which would force a local
// variable into memory.

#ifndef CUCHECK_DEVICE_MODEL_DERIVATIONS_H
#define CUCHECK_DEVICE_MODEL_DERIVATIONS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Function.h"

namespace cucheck {

class Derivations {
public:
  /// Only what is in \p F counts.
  Derivations(llvm::Value &Root, llvm::Function &F);

  llvm::ArrayRef<llvm::Value *> all() const { return Derived.getArrayRef(); }
  bool contains(llvm::Value *Pointer) const {
    return Derived.contains(Pointer);
  }

  /// An i64 and an i1 that are available wherever \p Pointer is. The offset
  /// means nothing unless the pointer does come from the root.
  llvm::Value *offsetOf(llvm::Value *Pointer);
  llvm::Value *isFromRoot(llvm::Value *Pointer);

private:
  void findMixed();
  llvm::Value *computeOffset(llvm::Value *Pointer);

  llvm::Function &F;
  llvm::SmallSetVector<llvm::Value *, 16> Derived;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Offsets;
  /// The pointers that may also come from elsewhere.
  llvm::SmallPtrSet<llvm::Value *, 8> Mixed;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Flags;
};

} // namespace cucheck

#endif

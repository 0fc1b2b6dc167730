// Finds the pointer that a host pointer was computed from, so that `p - 1` or
// `p + n` is held to the bounds of `p` even when it lies in a neighbour.

#ifndef CUCHECK_HOST_BASEPOINTERS_H
#define CUCHECK_HOST_BASEPOINTERS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"

namespace cucheck {

/// Works on the unoptimised code of one function, and may add instructions.
class BasePointers {
public:
  /// \p Pointer without the offsets that this function has added to it. The
  /// result can be used wherever \p Pointer can.
  llvm::Value *find(llvm::Value *Pointer);

private:
  /// The last value that was assigned to a variable, and its base.
  struct Shadow {
    llvm::AllocaInst *Value;
    llvm::AllocaInst *Base;
  };

  llvm::Value *compute(llvm::Value *Pointer);
  llvm::Value *throughVariable(llvm::LoadInst &Load, llvm::AllocaInst &Slot);
  Shadow shadowOf(llvm::AllocaInst &Slot);

  llvm::DenseMap<llvm::Value *, llvm::Value *> Known;
  llvm::DenseMap<llvm::AllocaInst *, Shadow> Shadows;
};

} // namespace cucheck

#endif

// The memory accesses of a function, each with a pointer and a size.

#ifndef CUCHECK_DEVICE_MODEL_ACCESSES_H
#define CUCHECK_DEVICE_MODEL_ACCESSES_H

#include "device/model/Effects.h"

#include "llvm/IR/IRBuilder.h"

namespace cucheck {

struct Access {
  llvm::Instruction *I;
  llvm::Value *Pointer;
  /// In bytes; an integer of any width. It is 0 if a predicate skips the
  /// access.
  llvm::Value *Size;
  /// What the hardware will demand.
  llvm::Align Alignment;
  /// abi::Reads, abi::Writes and abi::Atomic.
  int32_t Flags;
  /// What it will demand if the backend joins the access with its neighbours.
  llvm::Align Promised = Alignment;
  /// It skips some of those bytes, as between the rows of a matrix.
  bool IsStrided = false;
  /// As in a MemoryOperand.
  bool IsMapped = false;
  AccessRole Role = AccessRole::Plain;
  llvm::Value *Map = nullptr;
};

/// An integer operand of PTX, in \p Bits.
llvm::Value *emitResized(llvm::IRBuilder<> &B, llvm::Value *V, unsigned Bits);
llvm::Value *emitPredicate(llvm::IRBuilder<> &B,
                           const MemoryOperand::Predicate &Test);

/// For PTX, this emits the arithmetic of the addresses and sizes before \p I.
void addAccesses(llvm::Instruction &I, llvm::SmallVectorImpl<Access> &Found);

/// Leaves out PTX, and so never changes the IR.
inline void addPlainAccesses(llvm::Instruction &I,
                             llvm::SmallVectorImpl<Access> &Found) {
  if (!isPtx(I))
    addAccesses(I, Found);
}

/// The values that \p I writes, if it is a store, an atomic update or PTX with
/// one plain write.
llvm::SmallVector<llvm::Value *, 4> storedOperands(llvm::Instruction &I);

struct FunctionAccesses {
  llvm::SmallVector<Access, 0> Known;
  /// The instructions that are Effects::IsOpaque.
  llvm::SmallVector<llvm::Instruction *> Opaque;
};

FunctionAccesses findAccesses(llvm::Function &F);

} // namespace cucheck

#endif

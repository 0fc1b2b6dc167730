// Follows the values that a function loads, through its registers and its local
// arrays, to where they are computed with.
//
//   %x = load float, ptr %p         %x = load float, ptr %p
//   ...                       =>    %x.shadow = note Load %x, %p
//   %y = fadd float %x, 1.0         ...
//                                   note Use %x.shadow
//                                   %y = fadd float %x, 1.0

#ifndef CUCHECK_DEVICE_SHADOW_VALUES_H
#define CUCHECK_DEVICE_SHADOW_VALUES_H

#include "device/early/Derivations.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace cucheck {

class ValueShadows {
public:
  /// Adds the notes of the loads and the uses that are \p Wanted.
  ValueShadows(llvm::Function &F,
               llvm::function_ref<bool(const llvm::Instruction &)> Wanted);

  /// Available wherever \p V is.
  llvm::Value *shadowOf(llvm::Value *V);

private:
  /// A local variable that has stayed in memory, and another of its size that
  /// holds its shadow.
  struct Local {
    Derivations Pointers;
    llvm::SmallSetVector<llvm::Instruction *, 16> Accesses;
    llvm::AllocaInst *Shadow = nullptr;
  };

  void spread();
  void followInto(llvm::Value *Pointer);
  Local *localAt(llvm::Value *Pointer);
  llvm::Value *shadowAddress(llvm::IRBuilder<> &B, llvm::Value *Pointer,
                             uint64_t Size);
  llvm::Value *loadShadow(llvm::LoadInst &Load);
  void keepShadow(llvm::Instruction &Write);

  llvm::Function &F;
  /// The values that may hold unwritten bits.
  llvm::SmallSetVector<llvm::Instruction *, 32> Suspects;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Shadows;
  /// Null for one that cannot be followed.
  llvm::MapVector<llvm::AllocaInst *, std::unique_ptr<Local>> Locals;
};

} // namespace cucheck

#endif

// Follows the values that a function loads, through its registers and its local
// arrays, to where they are computed with.
//
//   %x = load float, ptr %p         %x = load float, ptr %p
//   ...                       =>    %x.shadow = note Load %x, %p
//   %y = fadd float %x, 1.0         ...
//                                   note Use %x.shadow
//                                   %y = fadd float %x, 1.0
//
// A shuffle, a call or a local whose address is given away takes a value out of
// sight. That is noted as a handover, and what comes from there as an arrival:
// a load without an address.

#ifndef CUCHECK_DEVICE_SHADOW_VALUES_H
#define CUCHECK_DEVICE_SHADOW_VALUES_H

#include "device/Accesses.h"
#include "device/early/Derivations.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace cucheck {

class ValueShadows {
public:
  /// Adds the notes of the loads and the uses that are \p Wanted.
  ValueShadows(llvm::Function &F, llvm::ArrayRef<Access> Accesses,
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

  void findSources();
  void spread();
  void followInto(llvm::Value *Pointer);
  void giveUp(llvm::AllocaInst *Slot);
  bool callsUser(const llvm::Instruction &I) const;
  bool isEscape(const llvm::Use &U);
  Local *localAt(llvm::Value *Pointer);
  llvm::Value *shadowAddress(llvm::IRBuilder<> &B, llvm::Value *Pointer,
                             uint64_t Size);
  llvm::Value *loadShadow(llvm::LoadInst &Load);
  llvm::Value *resultShadow(llvm::CallInst &Call);
  void keepShadow(llvm::Instruction &Write);

  llvm::Function &F;
  llvm::function_ref<bool(const llvm::Instruction &)> Wanted;
  bool IsRecursive;
  /// The values that may hold unwritten bits.
  llvm::SmallSetVector<llvm::Value *, 32> Suspects;
  /// The loads of whole words from each local, until it is given up.
  llvm::DenseMap<llvm::AllocaInst *, llvm::SmallVector<llvm::LoadInst *>> Reads;
  /// The locals whose values are handed on, and the loads by which any arrive.
  llvm::SmallPtrSet<llvm::AllocaInst *, 8> Leaky;
  llvm::SmallPtrSet<llvm::LoadInst *, 8> Arrivals;
  /// What each load in inline PTX reads.
  llvm::DenseMap<llvm::CallInst *, llvm::Value *> Addresses;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Shadows;
  /// Null for one that cannot be followed.
  llvm::MapVector<llvm::AllocaInst *, std::unique_ptr<Local>> Locals;
};

} // namespace cucheck

#endif

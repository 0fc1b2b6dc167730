// Follows the values that a function loads, through its registers and its local
// arrays, to where they are computed with.
//
//   %x = load float, ptr %p         %x = load float, ptr %p
//   ...                       =>    %x.shadow = placeholder Load %x, %p
//   %y = fadd float %x, 1.0         ...
//                                   placeholder Use %x.shadow
//                                   %y = fadd float %x, 1.0
//
// No shadow passes through a shuffle, a call, or a local whose address is given
// away. A value that goes in there escapes. One that comes out re-enters, and
// is compared with the pattern like a load without an address.

#ifndef CUCHECK_DEVICE_CHECKS_INIT_VALUES_H
#define CUCHECK_DEVICE_CHECKS_INIT_VALUES_H

#include "common/Authors.h"
#include "device/model/Accesses.h"
#include "device/model/Derivations.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace cucheck {

class ValueShadows {
public:
  /// Adds the placeholders of the loads and the uses that are \p Wanted.
  ValueShadows(llvm::Function &F, llvm::ArrayRef<Access> Accesses,
               llvm::function_ref<bool(const llvm::Instruction &)> Wanted,
               const SourceFacts &Facts);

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
  size_t spreadTilesLast();
  void spread(size_t First);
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
  const SourceFacts &Facts;
  bool IsRecursive;
  /// The values that may hold unwritten bits.
  llvm::SmallSetVector<llvm::Value *, 32> Tainted;
  /// The loads of whole words from each local, until it is given up.
  llvm::DenseMap<llvm::AllocaInst *, llvm::SmallVector<llvm::LoadInst *>> Reads;
  /// The locals through which values escape, and the loads by which they
  /// re-enter.
  llvm::SmallPtrSet<llvm::AllocaInst *, 8> Escaping;
  llvm::SmallPtrSet<llvm::LoadInst *, 8> Reentries;
  /// What each load in inline PTX reads.
  llvm::DenseMap<llvm::CallInst *, llvm::Value *> Addresses;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Shadows;
  /// The entry is null for a local that cannot be followed.
  llvm::MapVector<llvm::AllocaInst *, std::unique_ptr<Local>> Locals;
};

} // namespace cucheck

#endif

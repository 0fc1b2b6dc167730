// Lets a pointer that was loaded from memory find the variable it points to.
// Each variable whose address may be stored is listed in an abi::Frame.

#ifndef CUCHECK_DEVICE_FRAMES_H
#define CUCHECK_DEVICE_FRAMES_H

#include "device/DescriptorPool.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace cucheck {

class Frames {
public:
  Frames(const SourceFacts &Facts, DescriptorPool &Descriptors)
      : Facts(Facts), Descriptors(Descriptors) {}

  /// Call it before any check is added: checks take addresses too.
  void survey(llvm::Module &M);

  /// Whether a lookup has any variable to find.
  bool areInUse() const { return InUse; }

  /// Gives \p F its frame, if it needs one, before \p Start. \p F is \p
  /// Original or a copy of it. Returns the scope within it, given that of its
  /// caller.
  llvm::Value *enter(llvm::Function &F, const llvm::Function &Original,
                     llvm::Value *Outer, llvm::Instruction *Start);

  /// Makes room after the locals that have been listed, so that a pointer to
  /// the end of one is to no other. Call it once their sizes are no longer
  /// needed.
  void padLocals();

  /// Defines the frame of the module's globals.
  llvm::GlobalVariable *defineGlobals(llvm::Module &M);

private:
  const SourceFacts &Facts;
  DescriptorPool &Descriptors;
  llvm::SmallSetVector<llvm::GlobalVariable *, 8> EscapedGlobals;
  /// The functions that look a pointer up, or call one that may.
  llvm::SmallPtrSet<const llvm::Function *, 16> Seekers;
  llvm::SmallVector<llvm::AllocaInst *> Unpadded;
  bool InUse = false;
};

} // namespace cucheck

#endif

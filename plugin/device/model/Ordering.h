// Recognises the accesses and fences by which a kernel may synchronise with
// other blocks, other kernels and the host.

#ifndef CUCHECK_DEVICE_MODEL_ORDERING_H
#define CUCHECK_DEVICE_MODEL_ORDERING_H

#include "common/SourceFacts.h"
#include "device/model/Accesses.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace cucheck {

enum class Strength {
  Plain,
  /// An atomic update. It synchronises only with the help of a fence.
  Update,
  /// A volatile or atomic load or store, or an update that serves as one.
  Flag,
};

Strength strengthOf(const Access &A, const llvm::LoopInfo &Loops);

/// Whether \p I orders memory for threads of other blocks.
bool ordersOtherBlocks(const llvm::Instruction &I, const SourceFacts &Facts);

/// The scope at which \p I acquires or releases, if it is such an access.
MemoryScope orderingScopeOf(const llvm::Instruction &I,
                            const SourceFacts &Facts);

/// Whether \p F is the function of cooperative groups that returns once the
/// whole grid has synced.
bool endsGridSync(const llvm::Function &F, const SourceFacts &Facts);

/// Whether \p I, by way of \p Pointer, is an access that cooperative groups
/// make of the word with which a grid syncs.
bool accessesGridBarrier(const llvm::Instruction &I, llvm::Value *Pointer,
                         const SourceFacts &Facts);

/// Whether a loop may go on until \p Read, which reads a flag, sees a change.
bool maySpinOn(const llvm::Instruction &Read, const llvm::LoopInfo &Loops);

/// Whether \p I is from CUB or cooperative groups, which synchronise only the
/// blocks of one launch.
bool isWithinLaunch(const llvm::Instruction &I, const SourceFacts &Facts);

/// Both the reads and the atomic operations of two idioms, in which a stale
/// value does no harm, and which are no locks:
///
///   old = *p; do ... while (old != atomicCAS(p, old, f(old)));
///   if (v > *p) atomicMax(p, v);
llvm::SmallPtrSet<llvm::Instruction *, 4>
findCompoundUpdates(llvm::ArrayRef<Access> Accesses,
                    const llvm::DominatorTree &Dominators);

} // namespace cucheck

#endif

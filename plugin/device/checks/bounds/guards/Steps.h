// The steps that turn a function's checks into guards, in their order.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_STEPS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_STEPS_H

#include "device/checks/bounds/CheckedAccess.h"

namespace cucheck {

//===-- Ranges.cpp --------------------------------------------------------===//

struct Range {
  const CheckedAccess *Leader;
  /// In bytes from the leader's pointer. Both are 0 if its size is not
  /// constant.
  int64_t Begin;
  int64_t End;
  /// With their distances from the leader.
  llvm::SmallVector<std::pair<const CheckedAccess *, int64_t>, 4> Members;

  /// The range is in bounds if it starts at an offset below this.
  llvm::Value *emitLimit(llvm::IRBuilder<> &B) const;
  llvm::Value *emitTest(llvm::IRBuilder<> &B) const;
};

/// Widens one of \p Ranges to hold \p C, or else adds one.
void addToRanges(const CheckedAccess &C, llvm::SmallVectorImpl<Range> &Ranges,
                 llvm::ScalarEvolution &Evolution);

llvm::SmallVector<Range, 2>
formRanges(llvm::ArrayRef<const CheckedAccess *> Checks,
           llvm::ScalarEvolution &Evolution);

//===-- Loops.cpp ---------------------------------------------------------===//

/// Loops must be in loop-simplify and LCSSA form. Adds the checks of the copies
/// to \p Checks, which is then out of order and has to be decomposed anew.
void versionLoops(llvm::SmallVectorImpl<CheckedAccess> &Checks,
                  llvm::ScalarEvolution &Evolution, llvm::LoopInfo &Loops,
                  llvm::DominatorTree &Dominators);

//===-- Schedule.cpp ------------------------------------------------------===//

/// Also puts \p Checks in the order of their instructions. Nothing moves past
/// \p Start, before which lie the values that hold for the whole function.
void scheduleLoads(llvm::Function &F,
                   llvm::MutableArrayRef<CheckedAccess> Checks,
                   const llvm::Value *Start, bool MayReorder);

//===-- Segments.cpp ------------------------------------------------------===//

/// A run of instructions in one block, from its first check's to its last's.
struct Segment {
  llvm::MutableArrayRef<CheckedAccess> Checks;
  /// Computed before the run. It is true exactly if all its accesses are
  /// aligned and within their bounds.
  llvm::Value *Passes;
  llvm::SmallVector<Range, 2> Ranges;

  bool isFatal() const {
    return llvm::all_of(Checks, std::mem_fn(&CheckedAccess::IsFatal));
  }
};

enum class Grouping {
  /// Each instruction is a segment.
  None,
  Copied,
  /// A run that is not to be copied can be longer, and can hold barriers.
  Batched,
};

/// Each segment takes time in proportion to the length of its block.
void splitLongBlocks(llvm::Function &F);

/// \p Checks are in the order of their instructions. Emits the tests, and moves
/// address arithmetic up to them, but leaves the control flow alone.
llvm::SmallVector<Segment, 0>
formSegments(llvm::MutableArrayRef<CheckedAccess> Checks,
             llvm::ScalarEvolution &Evolution, Grouping Kind);

//===-- Guards.cpp --------------------------------------------------------===//

/// Ends \p Head with a branch that goes to \p Slow only if \p Passes fails.
void branchLikely(llvm::BasicBlock &Head, llvm::Value *Passes,
                  llvm::BasicBlock *Fast, llvm::BasicBlock *Slow);

void emitGuards(llvm::ArrayRef<Segment> Segments, const Caller &From,
                BoundsContext &Context);

/// For a function with too many checks for that. The slow path leads back to
/// the segment, and any error ends the kernel.
void emitBatchedGuards(llvm::ArrayRef<Segment> Segments, const Caller &From,
                       BoundsContext &Context);

} // namespace cucheck

#endif

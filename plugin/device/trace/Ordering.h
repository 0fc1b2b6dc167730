// What a kernel's accesses and fences mean for its order with other work.

#ifndef CUCHECK_DEVICE_TRACE_ORDERING_H
#define CUCHECK_DEVICE_TRACE_ORDERING_H

#include "common/SourceFacts.h"
#include "device/Accesses.h"

#include "llvm/Analysis/LoopInfo.h"

namespace cucheck {

enum class Strength {
  Plain,
  /// An atomic update. It synchronises only with the help of a fence.
  Update,
  /// A volatile or atomic load or store, or an update that only looks.
  Flag,
};

Strength strengthOf(const Access &A, const llvm::LoopInfo &Loops);

/// Whether \p I orders memory for threads of other blocks.
bool isFence(const llvm::Instruction &I, const SourceFacts &Facts);

/// Whether a loop may go on until \p Read, which reads a flag, sees a change.
bool maySpinOn(const llvm::Instruction &Read, const llvm::LoopInfo &Loops);

/// Whether \p I, whose accesses are not understood, may read a flag.
bool mayReadFlag(const llvm::Instruction &I);

/// Whether \p I is of a library that synchronises only within a launch.
bool isWithinLaunch(const llvm::Instruction &I, const SourceFacts &Facts);

} // namespace cucheck

#endif

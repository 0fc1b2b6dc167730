// Follows values that change by the same amount on each trip of a loop, and
// tests their first and last values before the loop. Unlike scalar evolution,
// it does not assume that nsw or inbounds holds: a buggy program breaks those.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_STRIDES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_STRIDES_H

#include "device/checks/bounds/guards/Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace cucheck {

class Strides {
public:
  explicit Strides(const llvm::Loop &L);

  bool isLinear(llvm::Value *V);

  /// The loop goes round again at most \p Repeats times.
  void begin(llvm::Value *Repeats);
  /// These take pointers that are linear.
  void requireWithin(const Range &R);
  void requireAligned(llvm::Value *Pointer, llvm::Align Alignment);
  /// Whether all that was required holds on every trip.
  llvm::Value *verdict();

private:
  /// First + Step * trip. A pointer's Step is an i64, in bytes.
  struct Line {
    llvm::Value *First;
    llvm::Value *Step;
  };

  bool decideLinear(llvm::Instruction &I);
  bool isCounter(llvm::PHINode &Phi);
  Line lineOf(llvm::Value *V);
  Line compute(llvm::Instruction &I);
  llvm::Value *advance(llvm::Value *V, llvm::PHINode &Phi);
  Line extend(Line Narrow, bool IsSigned, llvm::Type *To);
  llvm::Value *travel(llvm::Value *Step);

  const llvm::Loop &L;
  llvm::IRBuilder<> B;
  llvm::Value *Repeats = nullptr;
  llvm::DenseMap<llvm::Value *, bool> Linear;
  llvm::DenseMap<llvm::Value *, Line> Lines;
  llvm::SmallSetVector<llvm::Value *, 16> Tests;
};

} // namespace cucheck

#endif

// Tells what an integer operation is for: an index, or a hash or a random
// number generator, which is meant to wrap around.

#ifndef CUCHECK_DEVICE_CHECKS_OVERFLOW_INTENT_H
#define CUCHECK_DEVICE_CHECKS_OVERFLOW_INTENT_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"

namespace cucheck {

class Intent {
public:
  /// The variables of \p F must be in registers.
  explicit Intent(llvm::Function &F);

  bool isToWrap(llvm::Instruction &Operation) const;

  /// The addresses, and the loops' counters that make one, into which the
  /// result goes through nothing but sums, products and widening. Each is an
  /// instruction that \p Operation dominates.
  static llvm::SmallVector<llvm::Instruction *>
  addressesFrom(llvm::Instruction &Operation);

private:
  /// The values whose bits have been mixed, and all that is summed from them.
  llvm::SmallSetVector<llvm::Instruction *, 8> Mixed;
};

} // namespace cucheck

#endif

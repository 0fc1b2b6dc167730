// Asks the slow-path check about a segment's accesses, as abi/Batches.h says.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_BATCHES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_BATCHES_H

#include "device/checks/bounds/guards/Steps.h"

namespace cucheck {

/// The first fields of the abi::Query about \p C.
llvm::SmallVector<llvm::Value *, 8> emitQuery(llvm::IRBuilder<> &B,
                                              const CheckedAccess &C);

/// The batches of one function, which share their place on the stack.
class Batches {
public:
  Batches(const Caller &From, BoundsContext &Context)
      : From(From), Context(Context) {}

  /// For each check of \p S, whether its access may be carried out. If errors
  /// \p EndKernel, nothing: the check then returns only if all may.
  llvm::SmallVector<llvm::Value *> ask(llvm::IRBuilder<> &B, const Segment &S,
                                       bool EndKernel);

private:
  llvm::Value *store(llvm::IRBuilder<> &B, llvm::ArrayRef<llvm::Value *> Words);

  const Caller &From;
  BoundsContext &Context;
  llvm::AllocaInst *Slot = nullptr;
};

} // namespace cucheck

#endif

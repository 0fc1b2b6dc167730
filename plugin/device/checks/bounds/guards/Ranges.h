// Accesses at constant distances from one another, tested as one.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_RANGES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_GUARDS_RANGES_H

#include "device/checks/bounds/CheckedAccess.h"

namespace cucheck {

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

llvm::SmallVector<Range, 2>
formRanges(llvm::ArrayRef<const CheckedAccess *> Checks,
           llvm::ScalarEvolution &Evolution);

} // namespace cucheck

#endif

#ifndef CUCHECK_DEVICE_CORE_SITENUMBERS_H
#define CUCHECK_DEVICE_CORE_SITENUMBERS_H

#include "device/core/DescriptorPool.h"

namespace cucheck {

/// Numbers a module's accesses and barriers, so that one fits into a few bits.
class SiteNumbers {
public:
  explicit SiteNumbers(llvm::Module &M);

  /// 0 if they have run out.
  uint32_t of(llvm::Constant *Site, uint64_t Size);
  /// An array of abi::BatchedAccess, with the descriptor and size of each
  /// number.
  llvm::Constant *table() const { return Table; }
  void finish(DescriptorPool &Descriptors);

private:
  llvm::GlobalVariable *Table;
  llvm::SmallVector<DescriptorPool::Entry, 0> Entries;
  llvm::DenseMap<std::pair<llvm::Constant *, uint64_t>, uint32_t> Numbers;
};

} // namespace cucheck

#endif

#include "device/core/SiteNumbers.h"

#include "cucheck/abi/Shadow.h"

using namespace llvm;

namespace cucheck {

SiteNumbers::SiteNumbers(Module &M)
    : Table(new GlobalVariable(M, Type::getInt8Ty(M.getContext()), true,
                               GlobalValue::ExternalLinkage, nullptr)) {}

uint32_t SiteNumbers::of(Constant *Site, uint64_t Size) {
  uint32_t &Number = Numbers[{Site, Size}];
  if (!Number && Entries.size() + 1 < abi::shadow::MaxSites) {
    Entries.push_back({Site, 0, Size});
    Number = Entries.size();
  }
  return Number;
}

void SiteNumbers::finish(DescriptorPool &Descriptors) {
  if (!Table->use_empty())
    Table->replaceAllUsesWith(Descriptors.list(Entries));
  Table->eraseFromParent();
}

} // namespace cucheck

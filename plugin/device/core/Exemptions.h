// The code that the user has asked not to check.

#ifndef CUCHECK_DEVICE_CORE_EXEMPTIONS_H
#define CUCHECK_DEVICE_CORE_EXEMPTIONS_H

#include "common/Authors.h"

#include "llvm/IR/Module.h"

#include <set>

namespace cucheck {

class Exemptions {
public:
  explicit Exemptions(const SourceFacts &Facts) : Facts(Facts) {}

  /// Call it before any function is inlined.
  void collect(const llvm::Module &M);

  /// Whether \p I is from such a function, or from library code inlined there.
  bool cover(const llvm::Instruction &I) const;

private:
  using Key = std::tuple<const llvm::DIFile *, unsigned, llvm::StringRef>;

  const SourceFacts &Facts;
  std::set<Key> Functions;
};

} // namespace cucheck

#endif

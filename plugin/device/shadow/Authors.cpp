#include "device/shadow/Authors.h"

#include "common/Locations.h"

using namespace llvm;

namespace cucheck {

Author Authors::of(const DIScope &Scope) {
  auto [Entry, IsNew] = Known.try_emplace(Scope.getFile(), Author::User);
  if (!IsNew)
    return Entry->second;
  // A project may have its own copy of either library.
  std::string Path = pathOf(Scope);
  StringRef Name = Path;
  bool IsLibrary = Facts.isLibraryFile(Path);
  if ((Name.contains("/cub/") || Name.contains("/thrust/")) &&
      (IsLibrary || !Name.ends_with(".cu")))
    return Entry->second = Author::Algorithm;
  return Entry->second = IsLibrary ? Author::Helper : Author::User;
}

Author Authors::of(const Function &F) {
  return F.getSubprogram() ? of(*F.getSubprogram()) : Author::Helper;
}

Author Authors::of(const Instruction &I) {
  if (!I.getDebugLoc())
    return of(*I.getFunction());
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    if (Author Found = of(*At->getScope()); Found != Author::Helper)
      return Found;
  return Author::Helper;
}

bool Authors::isCalledByAlgorithm(const Instruction &I) {
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    if (of(*At->getScope()) == Author::Algorithm)
      return true;
  return false;
}

} // namespace cucheck

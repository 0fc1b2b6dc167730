#include "common/Authors.h"

#include "common/Locations.h"

using namespace llvm;

namespace cucheck {

Library libraryOf(const DIScope &Scope, const SourceFacts &Facts) {
  auto [Entry, IsNew] = Facts.LibraryOfFile.try_emplace(Scope.getFile());
  if (IsNew)
    Entry->second = Facts.libraryOf(pathOf(Scope));
  return Entry->second;
}

static Author authorOf(const DIScope &Scope, const SourceFacts &Facts) {
  Library Owner = libraryOf(Scope, Facts);
  if (Owner == Library::Cub || Owner == Library::Thrust)
    return Author::Algorithm;
  return Owner == Library::None ? Author::User : Author::Helper;
}

Author authorOf(const Function &F, const SourceFacts &Facts) {
  const DISubprogram *Source = F.getSubprogram();
  return Source ? authorOf(*Source, Facts) : Author::Helper;
}

Author authorOf(const Instruction &I, const SourceFacts &Facts) {
  if (!I.getDebugLoc())
    return authorOf(*I.getFunction(), Facts);
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    if (Author Found = authorOf(*At->getScope(), Facts);
        Found != Author::Helper)
      return Found;
  return Author::Helper;
}

const DILocation *userLocation(const DILocation *At, const SourceFacts &Facts) {
  while (At && libraryOf(*At->getScope(), Facts) != Library::None)
    At = At->getInlinedAt();
  return At;
}

bool comesFrom(const Instruction &I, ArrayRef<Library> Libraries,
               const SourceFacts &Facts, bool StopsAtUser) {
  const DILocation *End =
      StopsAtUser ? userLocation(I.getDebugLoc(), Facts) : nullptr;
  for (const DILocation *At = I.getDebugLoc(); At != End;
       At = At->getInlinedAt())
    if (is_contained(Libraries, libraryOf(*At->getScope(), Facts)))
      return true;
  return false;
}

bool isLibdeviceEntry(const Function &F) {
  return !F.getSubprogram() && F.getName().starts_with("__nv_");
}

bool isLibdevicePrivate(const Function &F) {
  return !F.getSubprogram() && F.getName().starts_with("__internal_");
}

bool isToolkitFunction(const Function &F, const SourceFacts &Facts) {
  // Other libraries' headers declare functions that the user's build defines.
  StringRef Name = F.getName();
  return !Facts.Imports.contains(Name) &&
         (Name.starts_with("__") || Name.starts_with("cuda"));
}

} // namespace cucheck

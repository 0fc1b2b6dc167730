// Whose code something is: the user's, or a library's. It goes by the folder of
// the source file, which ast/Libraries.cpp learns from the real include paths.
//
// To decide whether code may be accused, ask authorOf; and comesFrom too, if it
// matters that CUB or Thrust calls it. To find a line for a report, ask
// userLocation.

#ifndef CUCHECK_COMMON_AUTHORS_H
#define CUCHECK_COMMON_AUTHORS_H

#include "common/SourceFacts.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instruction.h"

namespace cucheck {

Library libraryOf(const llvm::DIScope &Scope, const SourceFacts &Facts);

enum class Author {
  User,
  /// A header's helper, such as atomicAdd or std::max. It acts for its caller.
  Helper,
  /// CUB or Thrust. They compute with the unwritten end of a partly filled tile
  /// on purpose, and discard the result.
  Algorithm,
};

Author authorOf(const llvm::Function &F, const SourceFacts &Facts);
/// That of the innermost inlined function that is not a helper.
Author authorOf(const llvm::Instruction &I, const SourceFacts &Facts);

inline bool isLibraryFunction(const llvm::Function &F,
                              const SourceFacts &Facts) {
  return authorOf(F, Facts) != Author::User;
}

/// The innermost of \p At and the calls that it was inlined through which the
/// user wrote; or null.
const llvm::DILocation *userLocation(const llvm::DILocation *At,
                                     const SourceFacts &Facts);

/// Whether the user wrote \p I, or a function that it was inlined into.
inline bool isUsersCode(const llvm::Instruction &I, const SourceFacts &Facts) {
  return userLocation(I.getDebugLoc(), Facts);
}

/// Whether \p I is from one of \p Libraries, or was inlined into one. With
/// \p StopsAtUser, only library code may lie in between.
bool comesFrom(const llvm::Instruction &I, llvm::ArrayRef<Library> Libraries,
               const SourceFacts &Facts, bool StopsAtUser = false);

/// Whether \p F is an entry point or a private function of libdevice, CUDA's
/// maths library. That comes as bitcode without a source file, and has names
/// that are reserved for it.
bool isLibdeviceEntry(const llvm::Function &F);
bool isLibdevicePrivate(const llvm::Function &F);

/// Whether the declaration \p F is one that CUDA or the compiler defines. A
/// function that the user declares never is, whatever its name.
bool isToolkitFunction(const llvm::Function &F, const SourceFacts &Facts);

} // namespace cucheck

#endif

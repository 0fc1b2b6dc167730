// Tells the user's code from that of libraries.

#ifndef CUCHECK_DEVICE_SHADOW_AUTHORS_H
#define CUCHECK_DEVICE_SHADOW_AUTHORS_H

#include "common/SourceFacts.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

namespace cucheck {

enum class Author {
  User,
  /// A header's helper, such as atomicAdd or std::max. It acts for its caller.
  Helper,
  /// CUB or Thrust, which compute with the unwritten end of a ragged tile on
  /// purpose.
  Algorithm,
};

class Authors {
public:
  explicit Authors(const SourceFacts &Facts) : Facts(Facts) {}

  Author of(const llvm::Function &F);
  /// That of the innermost frame that is no helper's.
  Author of(const llvm::Instruction &I);
  bool isCalledByAlgorithm(const llvm::Instruction &I);

private:
  Author of(const llvm::DIScope &Scope);

  const SourceFacts &Facts;
  llvm::DenseMap<const llvm::DIFile *, Author> Known;
};

} // namespace cucheck

#endif

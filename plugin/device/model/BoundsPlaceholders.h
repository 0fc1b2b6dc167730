// Placeholders for the bounds checks that must be placed before the optimiser
// runs. They are annotation intrinsics, so they cost nothing in its heuristics,
// add no branch and keep no array in memory. Those that survive become checks.

#ifndef CUCHECK_DEVICE_MODEL_BOUNDSPLACEHOLDERS_H
#define CUCHECK_DEVICE_MODEL_BOUNDSPLACEHOLDERS_H

#include "cucheck/abi/Device.h"

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cucheck {

/// Says that Size bytes at Offset must lie within Length. All three are i64.
struct BoundsPlaceholder {
  llvm::Value *Offset;
  llvm::Value *Size;
  llvm::Value *Length;
  /// An index into SourceFacts::Variables.
  unsigned Variable;
  abi::Space Space;
  /// abi::AccessFlags.
  int32_t Flags;

  /// Whether it holds whatever the program does.
  bool isAlwaysSafe() const;
  void emit(llvm::IRBuilder<> &B) const;
};

bool isBoundsPlaceholder(const llvm::Value &V);
/// May add casts before \p I.
std::optional<BoundsPlaceholder> asBoundsPlaceholder(llvm::Instruction &I);

/// Returns whether there were any.
bool removeSafePlaceholders(llvm::Function &F);

/// A placeholder that yields the address of an array member, and so keeps the
/// array's size known.
struct MemberPlaceholder {
  /// A Length which says that the pointer is confined to no member from here
  /// on.
  static constexpr uint64_t Exit = UINT64_MAX;

  /// An index into SourceFacts::Variables.
  unsigned Variable;
  uint64_t Length;

  llvm::Value *emit(llvm::IRBuilder<> &B, llvm::Value *Address) const;
};

std::optional<MemberPlaceholder> asMember(const llvm::Value &V);
bool isMemberExit(const llvm::Value &V);

/// Removes both kinds of placeholder.
void removeBoundsPlaceholders(llvm::Function &F);

} // namespace cucheck

#endif

// Stand-ins for checks that have to be placed before the optimiser runs. They
// are annotations, so they cost it nothing, add no branch and keep no array in
// memory. The late pass turns those that are left into real checks.

#ifndef CUCHECK_DEVICE_EARLY_MARKERS_H
#define CUCHECK_DEVICE_EARLY_MARKERS_H

#include "cucheck/abi/Abi.h"

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cucheck {

/// Says that Size bytes at Offset must lie within Length. All three are i64.
struct Marker {
  llvm::Value *Offset;
  llvm::Value *Size;
  llvm::Value *Length;
  /// An index into SourceFacts::Variables.
  unsigned Variable;
  abi::Space Space;
  /// abi::AccessFlags.
  int32_t Flags;

  /// Whether it holds whatever the program does.
  bool isSettled() const;
  void emit(llvm::IRBuilder<> &B) const;
};

bool isMarker(const llvm::Value &V);
/// May add casts before \p I.
std::optional<Marker> asMarker(llvm::Instruction &I);

/// Returns whether there were any.
bool removeSettledMarkers(llvm::Function &F);

/// A call that passes on the address of an array in a struct.
struct Member {
  /// A Length which says that the pointer is confined to no member from here
  /// on.
  static constexpr uint64_t Exit = UINT64_MAX;

  /// An index into SourceFacts::Variables.
  unsigned Variable;
  uint64_t Length;

  llvm::Value *emit(llvm::IRBuilder<> &B, llvm::Value *Address) const;
};

std::optional<Member> asMember(const llvm::Value &V);
bool isMemberExit(const llvm::Value &V);

/// Removes all markers and members.
void removeStandIns(llvm::Function &F);

} // namespace cucheck

#endif

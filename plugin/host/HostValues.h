// Which values of a host function may hold bits that nothing has written, and
// which of their uses count.

#ifndef CUCHECK_HOST_HOSTVALUES_H
#define CUCHECK_HOST_HOSTVALUES_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"

namespace cucheck {

/// The size of a value of type \p T if it is followed, or else 0. Pointers are
/// not: they are most of what C++ loads, and the pattern is no valid address.
uint64_t followedSize(llvm::Type *T);

/// Whether the runtime can tell by its value that an argument or a result of
/// this type is unwritten. A single byte too often equals the fill pattern by
/// chance.
bool isRecognisable(llvm::Type *T);

/// Whether \p Holds of \p T, or of a member if it is a struct. Clang returns
/// small structs as pairs of registers.
bool anyPart(llvm::Type *T, llvm::function_ref<bool(llvm::Type *)> Holds,
             const llvm::DataLayout &Layout);

class HostValues {
public:
  HostValues(llvm::Function &F, const llvm::TargetLibraryInfoImpl &Library);

  /// Whether \p Access, a load or a store, has a shadow in the runtime.
  bool accessesMemory(llvm::Instruction &Access) const;

  /// Whether \p I calls a function that may be checked.
  bool passesValues(const llvm::Instruction &I) const;

  /// Whether the user of \p U computes with it, or prints it.
  bool isUse(const llvm::Use &U) const;

  /// The values that may hold unwritten bits.
  llvm::SmallSetVector<llvm::Value *, 32> Suspects;
  /// The variables that an optimised build would keep in registers, and that
  /// are given such a value.
  llvm::SmallSetVector<llvm::AllocaInst *, 8> SuspectScalars;

private:
  bool usesArguments(const llvm::Function &F) const;
  void spread(llvm::Use &U);

  const llvm::TargetLibraryInfoImpl &Library;
  llvm::SmallPtrSet<const llvm::Value *, 16> Scalars;
};

} // namespace cucheck

#endif

// Traces a pointer back to where it came from.

#ifndef CUCHECK_DEVICE_ROOTS_H
#define CUCHECK_DEVICE_ROOTS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Argument.h"

#include <optional>

namespace cucheck {

/// \p Pointer without offsets, casts and round trips through integers.
llvm::Value *stripDerivation(llvm::Value *Pointer);

/// The values that \p Pointer may derive from, through phis and selects too.
llvm::SmallSetVector<llvm::Value *, 4> findRoots(llvm::Value *Pointer);

/// The pointer that \p Integer is, but for offsets and rounding; or null.
llvm::Value *pointerBehind(llvm::Value *Integer);

/// Whether \p Integer is an address plus or minus something, whatever that is.
bool isOffsetAddress(llvm::Value *Integer);

/// Whether \p Root comes of integer arithmetic that could not be followed.
bool isComputedAddress(const llvm::Value &Root);

/// A place in a kernel's parameters.
struct ParameterWord {
  llvm::Argument *Parameter;
  uint64_t Offset;
};

/// Where in its kernel's parameters \p V is, if it is read straight from them.
std::optional<ParameterWord> asParameterBytes(llvm::Value *V);

/// The same for a pointer, which may have been passed as an integer.
std::optional<ParameterWord> asParameterWord(llvm::Value *Root);

} // namespace cucheck

#endif

// Objects whose extent the compiler knows: variables in every address space.

#ifndef CUCHECK_DEVICE_MODEL_VARIABLES_H
#define CUCHECK_DEVICE_MODEL_VARIABLES_H

#include "common/SourceFacts.h"
#include "cucheck/abi/Device.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cucheck {

struct Variable {
  abi::Space Space;
  /// Unused for dynamic shared memory, whose size the launch sets.
  uint64_t Size;
  llvm::Align Alignment;
};

std::optional<Variable> asVariable(const llvm::Value &Root);

/// Its size, as an i64.
llvm::Value *emitLength(llvm::IRBuilder<> &B, const Variable &Info);

llvm::SmallSetVector<llvm::GlobalVariable *, 8>
globalsUsedBy(llvm::Function &F);

/// The source's facts about the pointer at \p Offset in a kernel's \p
/// Parameter. They have no name if the source tells nothing.
PointerFacts namePointer(const llvm::Function &Kernel, unsigned Parameter,
                         uint64_t Offset, const SourceFacts &Facts);

/// The source's facts about \p Root, or what the IR tells of it.
VariableFacts nameVariable(const llvm::Value &Root, const SourceFacts &Facts);

} // namespace cucheck

#endif

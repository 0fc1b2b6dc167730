// The operations of a function through which a NaN or an infinity can reach
// memory.

#ifndef CUCHECK_DEVICE_CHECKS_FLOAT_OPERATIONS_H
#define CUCHECK_DEVICE_CHECKS_FLOAT_OPERATIONS_H

#include "cucheck/abi/Findings.h"
#include "device/core/Check.h"

#include "llvm/ADT/MapVector.h"

namespace cucheck {

struct FloatValue {
  llvm::Value *Bits;
  abi::FloatFormat Format;
  /// That of the operation that it comes from, as in abi::FloatStep; an i32.
  llvm::Value *Number = nullptr;
};

struct FloatNode {
  abi::FloatStep::Kind What;
  /// For a store, the value that is stored.
  FloatValue Result;
  llvm::SmallVector<FloatValue, 3> Operands = {};
  /// How a message shows it, with {0f} and so on for the operands.
  std::string Text = {};
  /// Its result is not finite if one of its first so many operands is not.
  unsigned NumPassed = 0;
  /// A product that ptxas may fuse with it, and that no check may use.
  llvm::Instruction *Product = nullptr;
  /// It gets its operand from another lane.
  bool IsShuffle = false;
};

/// What the check knows of a module before the optimiser runs.
struct MathsFunctions {
  /// The headers' wrappers of libdevice's functions, by their subprograms. Once
  /// inlined, all that is at such a location counts as one operation.
  llvm::SmallPtrSet<const llvm::DISubprogram *, 16> Wrappers;
  /// The functions that compute their result from their parameters alone.
  llvm::SmallPtrSet<const llvm::Function *, 16> Pure;

  void findWrappers(llvm::Module &M, const SourceFacts &Facts);
  void findPure(llvm::Module &M);
  const llvm::DISubprogram *wrapperOf(const llvm::Instruction &I) const;
};

using FloatNodes =
    llvm::DenseMap<llvm::Instruction *, llvm::SmallVector<FloatNode, 1>>;

/// Works back from the stores of \p F. It adds the phis and selects of numbers,
/// but no branch. \p IsChecked says which instructions may be blamed.
FloatNodes
findFloatNodes(llvm::Function &F, const MathsFunctions &Maths,
               llvm::function_ref<bool(llvm::Instruction &)> IsChecked);

} // namespace cucheck

#endif

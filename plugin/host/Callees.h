// Which of a host module's calls may synchronise where the runtime cannot see.

#ifndef CUCHECK_HOST_CALLEES_H
#define CUCHECK_HOST_CALLEES_H

#include "common/SourceFacts.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace cucheck {

class Callees {
public:
  enum class Trust {
    /// It is checked, or has nothing to do with CUDA.
    Full,
    /// The runtime finds out whether it is checked, by its name or its address.
    ByName,
    ByAddress,
    /// It may make a stream wait for what has yet to happen.
    Blocks,
    /// It ends the process without its exit handlers.
    EndsProcess,
  };

  /// For a module that is not instrumented yet.
  Callees(llvm::Module &M, const SourceFacts &Facts);

  Trust trustIn(const llvm::CallBase &Call) const;
  /// The function that \p Call runs, perhaps on a new thread.
  static llvm::Value *targetOf(const llvm::CallBase &Call);

  /// Whether the module may look up one that Blocks, to call it by address.
  bool namesBlockingFunction() const;

  /// Puts a mark before each function that may be called through a pointer.
  void markFunctions();

  /// The functions that other files can call by name, one a line.
  std::string listDefinitions() const;

private:
  using FunctionSet = llvm::DenseSet<const llvm::Function *>;

  bool isStandard(const llvm::Function &F) const;
  bool maySignal(const llvm::Instruction &I) const;
  /// The functions with an instruction that \p Matches, and all their callers.
  FunctionSet
  findReaching(llvm::function_ref<bool(const llvm::Instruction &)> Matches);

  llvm::Module &M;
  const SourceFacts &Facts;
  llvm::TargetLibraryInfoImpl Library;
  FunctionSet Signalling;
  FunctionSet UsingCuda;
};

} // namespace cucheck

#endif

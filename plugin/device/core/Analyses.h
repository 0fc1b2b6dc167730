// Analysis managers of cucheck's own, for running single LLVM passes. They have
// no instrumentation, so `optnone` does not turn those passes off.

#ifndef CUCHECK_DEVICE_CORE_ANALYSES_H
#define CUCHECK_DEVICE_CORE_ANALYSES_H

#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/LoopAnalysisManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cucheck {

class Analyses {
public:
  explicit Analyses(llvm::PassBuilder &Builder);

  /// Runs a pipeline, written as for `opt -passes=`, on \p F.
  void run(llvm::StringRef Pipeline, llvm::Function &F);

  void run(llvm::ModulePassManager &Passes, llvm::Module &M);

  /// Forgets all results, and gives the manager to ask anew.
  llvm::FunctionAnalysisManager &fresh();

private:
  llvm::PassBuilder &Builder;
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager Components;
  llvm::ModuleAnalysisManager Modules;
};

} // namespace cucheck

#endif

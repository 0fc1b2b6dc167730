// The passes over device code, in the order in which they run.

#ifndef CUCHECK_DEVICE_DEVICEPASS_H
#define CUCHECK_DEVICE_DEVICEPASS_H

#include "common/SourceFacts.h"

#include "llvm/IR/PassManager.h"

#include <memory>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cucheck {

struct DevicePipeline;

class DevicePasses {
public:
  DevicePasses(const SourceFacts &Facts, llvm::PassBuilder &Builder);
  ~DevicePasses();

  /// For the code as clang emits it.
  void prepare(llvm::Module &M, bool Optimized);

  /// Once variables are in registers.
  void beforeCombining(llvm::Module &M);

  /// These return whether they may have changed \p F.
  bool afterInlining(llvm::Function &F);
  bool afterCombining(llvm::Function &F);
  bool beforeUnrolling(llvm::Function &F, llvm::FunctionAnalysisManager &);

  /// Checks every access. It runs last, so that the code it checks is the code
  /// that an unchecked build would run.
  void instrument(llvm::Module &M, bool Optimized);

private:
  std::unique_ptr<DevicePipeline> Whole;
};

} // namespace cucheck

#endif

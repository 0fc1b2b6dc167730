#include "device/core/Analyses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace cucheck {

Analyses::Analyses(PassBuilder &Builder) : Builder(Builder) {
  // The first registration of an analysis is the one that counts.
  auto Uninstrumented = [] { return PassInstrumentationAnalysis(); };
  Loops.registerPass(Uninstrumented);
  Functions.registerPass(Uninstrumented);
  Modules.registerPass(Uninstrumented);
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
}

FunctionAnalysisManager &Analyses::fresh() {
  Functions.clear();
  return Functions;
}

void Analyses::run(StringRef Pipeline, Function &F) {
  FunctionPassManager Passes;
  // Only the NVPTX backend's own passes can be missing, and then it does not
  // run them either.
  if (errorToBool(Builder.parsePassPipeline(Passes, Pipeline)))
    return;
  Passes.run(F, fresh());
  fresh();
}

void Analyses::run(ModulePassManager &Passes, Module &M) {
  Passes.run(M, Modules);
}

} // namespace cucheck

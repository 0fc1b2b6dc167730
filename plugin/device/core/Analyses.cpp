#include "device/core/Analyses.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace cucheck {

struct Analyses::Managers {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
};

Analyses::Analyses(PassBuilder &Builder)
    : Builder(Builder), All(std::make_unique<Managers>()) {
  // The first registration of an analysis is the one that counts.
  auto Uninstrumented = [] { return PassInstrumentationAnalysis(); };
  All->Loops.registerPass(Uninstrumented);
  All->Functions.registerPass(Uninstrumented);
  All->Modules.registerPass(Uninstrumented);
  Builder.registerLoopAnalyses(All->Loops);
  Builder.registerFunctionAnalyses(All->Functions);
  Builder.registerCGSCCAnalyses(All->Components);
  Builder.registerModuleAnalyses(All->Modules);
  Builder.crossRegisterProxies(All->Loops, All->Functions, All->Components,
                               All->Modules);
}

Analyses::~Analyses() = default;

FunctionAnalysisManager &Analyses::fresh() {
  All->Functions.clear();
  return All->Functions;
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
  Passes.run(M, All->Modules);
}

} // namespace cucheck

#include "common/Pipeline.h"

#include "common/Annotations.h"
#include "common/Speculation.h"
#include "cpu/CpuPass.h"
#include "device/checks/Checks.h"
#include "device/core/Passes.h"
#include "dialect/Dialect.h"
#include "host/HostPass.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cucheck {
namespace {

/// Runs a function as a pass, at every optimisation level.
struct CucheckPass : PassInfoMixin<CucheckPass> {
  std::function<void(Module &)> Body;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    Body(M);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

} // namespace

/// A callback for any extension point, which adds \p Pass there.
template <typename PassT> static auto adding(const PassT &Pass) {
  return [Pass](auto &Passes, auto...) { Passes.addPass(PassT(Pass)); };
}

static auto running(std::function<void(Module &)> Body) {
  return adding(CucheckPass{{}, std::move(Body)});
}

/// When two accesses are merged, keeps the line of one rather than of neither.
static void keepMergedLocations() {
  constexpr StringLiteral Name = "pick-merged-source-locations";
  cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  if (Option && !Option->getNumOccurrences())
    Option->addOccurrence(0, Name, "true");
}

void addArgumentOrderPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(running(passArgumentsInPlace));
}

void addConversionPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(running(markConversions));
  Builder.registerOptimizerEarlyEPCallback(running(lowerConversions));
}

static void addHostChecks(PassBuilder &Builder, const SourceFacts &Facts,
                          bool Optimized) {
  bool ChecksAccesses = Facts.CheckInit || Facts.CheckRace;
  Builder.registerPipelineStartEPCallback(running([=, &Facts](Module &M) {
    bindAnnotations(M);
    if (ChecksAccesses)
      dropUnrollPragmas(M);
    if (Facts.CheckRace)
      markSourceLoads(M);
    instrumentHostCalls(M, Facts);
    if (Facts.CheckInit)
      noteHostUses(M, Facts);
  }));
  if (ChecksAccesses)
    Builder.registerOptimizerEarlyEPCallback(running([=, &Facts](Module &M) {
      if (Optimized)
        copyQuietLoops(M, Facts);
      if (Facts.CheckRace)
        watchHostRaces(M, Facts, Optimized);
      if (Facts.CheckInit)
        checkHostUses(M, Facts);
    }));
  Builder.registerOptimizerLastEPCallback(running([&Facts](Module &M) {
    describeHostMemory(M, Facts);
    recordBiasedPointers(M, Facts);
  }));
}

static void addDeviceChecks(PassBuilder &Builder, const SourceFacts &Facts,
                            bool Optimized) {
  auto Checks = std::make_shared<CheckList>(Facts, Builder, Optimized);
  for (const CheckInfo &Check : DeviceChecks)
    if (Facts.Groups.contains(Check.Group))
      Check.Add(*Checks);

  Builder.registerPipelineStartEPCallback(
      adding(PrepareChecksPass{{}, Checks}));
  Builder.registerOptimizerLastEPCallback(adding(InstrumentPass{{}, Checks}));
  if (!Optimized)
    return;
  auto Update = [=](Stage When) { return UpdateChecksPass{{}, Checks, When}; };
  Builder.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &Passes, auto...) {
        Passes.addPass(
            createModuleToFunctionPassAdaptor(Update(Stage::BeforeCombining)));
      });
  Builder.registerCGSCCOptimizerLateEPCallback(
      [=](CGSCCPassManager &Passes, auto) {
        Passes.addPass(
            createCGSCCToFunctionPassAdaptor(Update(Stage::AfterInlining)));
      });
  Builder.registerPeepholeEPCallback(adding(Update(Stage::AfterCombining)));
  Builder.registerVectorizerStartEPCallback(
      adding(Update(Stage::BeforeUnrolling)));
}

void addDevicePasses(PassBuilder &Builder, const SourceFacts &Facts,
                     bool Optimized) {
  if (Facts.isChecked() || Facts.IsForCpu)
    keepMergedLocations();
  Builder.registerPipelineStartEPCallback(running([](Module &M) {
    mendLinkage(M);
    applyKernelAttributes(M);
    markManagedVariables(M);
    wrapHashes(M);
    markRelaxedSwaps(M);
    expandSharedAddresses(M);
    alignLocalArrays(M);
  }));
  if (Optimized)
    Builder.registerPipelineEarlySimplificationEPCallback(
        running(inlineBeforeOptimizing));
  if (Facts.isChecked())
    addDeviceChecks(Builder, Facts, Optimized);
  if (Optimized)
    Builder.registerOptimizerLastEPCallback(running(expandVideoInstructions));
  if (!Facts.IsForCpu)
    Builder.registerOptimizerLastEPCallback(running([=](Module &M) {
      removeQuotesFromFileNames(M);
      relaxSwaps(M);
      if (Optimized) {
        branchBackConditionally(M);
        spareLargeFunctions(M);
      }
    }));
  else if (!Facts.isChecked())
    Builder.registerOptimizerLastEPCallback(running(
        [=, &Builder](Module &M) { cpu::fuseAsOnGpu(M, Builder, Optimized); }));
}

void addHostPasses(PassBuilder &Builder, const SourceFacts &Facts,
                   bool Optimized) {
  if (Facts.isChecked() || Facts.IsForCpu)
    keepMergedLocations();
  Builder.registerPipelineStartEPCallback(running([&Facts](Module &M) {
    initializeConstants(M);
    registerBeforeConstructors(M);
    lowerManagedVariables(M, Facts);
  }));
  if (Facts.isChecked())
    addHostChecks(Builder, Facts, Optimized);
  if (Facts.IsForCpu)
    Builder.registerOptimizerLastEPCallback(running(
        [=, &Facts](Module &M) { cpu::embedDeviceCode(M, Facts, Optimized); }));
}

} // namespace cucheck

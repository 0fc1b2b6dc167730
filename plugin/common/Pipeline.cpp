#include "common/Pipeline.h"

#include "common/Annotations.h"
#include "common/Speculation.h"
#include "cpu/CpuPass.h"
#include "device/checks/Checks.h"
#include "device/core/Passes.h"
#include "dialect/Dialect.h"
#include "host/HostInit.h"
#include "host/HostPass.h"
#include "host/HostRaces.h"
#include "host/QuietLoops.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cucheck {
namespace {

/// Runs a function as a pass, at every optimisation level.
struct CucheckPass : PassInfoMixin<CucheckPass> {
  std::function<void(Module &)> Body;

  template <typename Callable>
  explicit CucheckPass(Callable Body) : Body(std::move(Body)) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    Body(M);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

} // namespace

/// When two accesses are merged, keeps the line of one rather than of neither.
static void keepMergedLocations() {
  constexpr StringLiteral Name = "pick-merged-source-locations";
  cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  if (Option && !Option->getNumOccurrences())
    Option->addOccurrence(0, Name, "true");
}

void addArgumentOrderPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(CucheckPass(passArgumentsInPlace));
      });
}

void addDialectPasses(PassBuilder &Builder, const SourceFacts &Facts,
                      bool IsDevice, bool IsChecked) {
  Builder.registerPipelineStartEPCallback(
      [=, &Facts](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(CucheckPass([=, &Facts](Module &M) {
          if (IsDevice) {
            mendLinkage(M);
            applyKernelAttributes(M);
            markManagedVariables(M);
            wrapHashes(M);
            expandSharedAddresses(M);
          } else {
            initializeConstants(M);
            registerBeforeConstructors(M);
            lowerManagedVariables(M, Facts, IsChecked);
          }
        }));
      });
}

void addConversionPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(CucheckPass(markConversions));
      });
  Builder.registerOptimizerEarlyEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(CucheckPass(lowerConversions));
      });
}

void addHostPasses(PassBuilder &Builder, const SourceFacts &Facts) {
  keepMergedLocations();
  Builder.registerPipelineStartEPCallback(
      [&Facts](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(CucheckPass([&Facts](Module &M) {
          bindAnnotations(M);
          if (Facts.CheckInit || Facts.CheckRace)
            dropUnrollPragmas(M);
          if (Facts.CheckRace)
            markSourceLoads(M);
          instrumentHostCalls(M, Facts);
          if (Facts.CheckInit)
            noteHostUses(M, Facts);
        }));
      });
  Builder.registerOptimizerEarlyEPCallback([&Facts](ModulePassManager &Passes,
                                                    OptimizationLevel Level,
                                                    ThinOrFullLTOPhase) {
    if ((Facts.CheckInit || Facts.CheckRace) && Level != OptimizationLevel::O0)
      Passes.addPass(
          CucheckPass([&Facts](Module &M) { copyQuietLoops(M, Facts); }));
    if (Facts.CheckRace)
      Passes.addPass(CucheckPass([&Facts, Level](Module &M) {
        watchHostRaces(M, Facts, Level != OptimizationLevel::O0);
      }));
    if (Facts.CheckInit)
      Passes.addPass(
          CucheckPass([&Facts](Module &M) { checkHostUses(M, Facts); }));
  });
  Builder.registerOptimizerLastEPCallback([&Facts](ModulePassManager &Passes,
                                                   OptimizationLevel,
                                                   ThinOrFullLTOPhase) {
    Passes.addPass(CucheckPass([&Facts](Module &M) {
      describeHostMemory(M, Facts);
      recordBiasedPointers(M, Facts);
    }));
  });
}

void addDevicePasses(PassBuilder &Builder, const SourceFacts &Facts,
                     bool Optimized) {
  keepMergedLocations();
  auto Checks = std::make_shared<CheckList>(Facts, Builder, Optimized);
  for (const CheckInfo &Check : DeviceChecks)
    if (Facts.Groups.contains(Check.Group))
      Check.Add(*Checks);

  Builder.registerPipelineStartEPCallback([=](ModulePassManager &Passes, auto) {
    Passes.addPass(PrepareChecksPass{{}, Checks});
  });
  Builder.registerOptimizerLastEPCallback(
      [=](ModulePassManager &Passes, auto...) {
        Passes.addPass(InstrumentPass{{}, Checks});
      });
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
  Builder.registerPeepholeEPCallback([=](FunctionPassManager &Passes, auto) {
    Passes.addPass(Update(Stage::AfterCombining));
  });
  Builder.registerVectorizerStartEPCallback(
      [=](FunctionPassManager &Passes, auto) {
        Passes.addPass(Update(Stage::BeforeUnrolling));
      });
}

void addPtxPasses(PassBuilder &Builder) {
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(CucheckPass(removeQuotesFromFileNames));
      });
}

void addCpuPasses(PassBuilder &Builder, const SourceFacts &Facts, bool IsDevice,
                  bool IsChecked) {
  keepMergedLocations();
  Builder.registerOptimizerLastEPCallback(
      [=, &Facts, &Builder](ModulePassManager &Passes, OptimizationLevel Level,
                            ThinOrFullLTOPhase) {
        bool Optimized = Level != OptimizationLevel::O0;
        Passes.addPass(CucheckPass([=, &Facts, &Builder](Module &M) {
          if (!IsDevice)
            cpu::embedDeviceCode(M, Facts, Optimized);
          else if (!IsChecked)
            cpu::fuseAsOnGpu(M, Builder, Optimized);
        }));
      });
}

} // namespace cucheck

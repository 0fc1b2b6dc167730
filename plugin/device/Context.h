// What the steps of the device pass share.

#ifndef CUCHECK_DEVICE_CONTEXT_H
#define CUCHECK_DEVICE_CONTEXT_H

#include "device/Analyses.h"
#include "device/BoundedCalls.h"
#include "device/DescriptorPool.h"
#include "device/DeviceRuntime.h"
#include "device/Exemptions.h"
#include "device/Frames.h"
#include "device/early/LineKeeper.h"
#include "device/early/MergedAccesses.h"
#include "device/proof/Prover.h"

namespace cucheck {

/// What lasts from the start of the pipeline to its end.
struct DevicePipeline {
  const SourceFacts &Facts;
  Analyses Passes;
  Exemptions Exempt;
  LineKeeper Lines;
  MergedAccesses Merges;
  /// By the kernel's name.
  llvm::StringMap<Proof> Proofs;

  DevicePipeline(const SourceFacts &Facts, llvm::PassBuilder &Builder)
      : Facts(Facts), Passes(Builder), Exempt(Facts) {}

  /// Notes what reports will need, before the optimiser loses it.
  void follow(llvm::Function &F) {
    Lines.update(F);
    Merges.observe(F);
  }
};

class ShadowChecks;

struct DeviceContext {
  const SourceFacts &Facts;
  bool Optimized;
  Analyses &Passes;
  const Exemptions &Exempt;
  const MergedAccesses &Merges;
  DeviceRuntime Runtime;
  DescriptorPool Descriptors;
  Frames Variables;
  BoundedFunctions Bounded;
  /// Null unless there are init or race checks.
  ShadowChecks *Shadows = nullptr;

  DeviceContext(llvm::Module &M, DevicePipeline &Whole, bool Optimized)
      : Facts(Whole.Facts), Optimized(Optimized), Passes(Whole.Passes),
        Exempt(Whole.Exempt), Merges(Whole.Merges), Runtime(M),
        Descriptors(M, Facts), Variables(Facts, Descriptors) {}
};

} // namespace cucheck

#endif

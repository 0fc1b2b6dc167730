// What the steps of the device pass share.

#ifndef CUCHECK_DEVICE_CONTEXT_H
#define CUCHECK_DEVICE_CONTEXT_H

#include "device/Analyses.h"
#include "device/BoundedCalls.h"
#include "device/DeviceRuntime.h"
#include "device/Exemptions.h"
#include "device/Frames.h"
#include "device/TextPool.h"
#include "device/early/LineKeeper.h"
#include "device/proof/Prover.h"

namespace cucheck {

/// What lasts from the start of the pipeline to its end.
struct DevicePipeline {
  const SourceFacts &Facts;
  Analyses Passes;
  Exemptions Exempt;
  LineKeeper Lines;
  /// By the kernel's name.
  llvm::StringMap<Proof> Proofs;

  DevicePipeline(const SourceFacts &Facts, llvm::PassBuilder &Builder)
      : Facts(Facts), Passes(Builder), Exempt(Facts) {}
};

class ShadowChecks;

struct DeviceContext {
  const SourceFacts &Facts;
  bool Optimized;
  Analyses &Passes;
  const Exemptions &Exempt;
  DeviceRuntime Runtime;
  TextPool Texts;
  Frames Variables;
  BoundedFunctions Bounded;
  /// Null unless there are init or race checks.
  ShadowChecks *Shadows = nullptr;

  DeviceContext(llvm::Module &M, DevicePipeline &Whole, bool Optimized)
      : Facts(Whole.Facts), Optimized(Optimized), Passes(Whole.Passes),
        Exempt(Whole.Exempt), Runtime(M), Texts(M, Facts),
        Variables(Facts, Texts) {}
};

} // namespace cucheck

#endif

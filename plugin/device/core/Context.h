// What the checks share while they instrument a module.

#ifndef CUCHECK_DEVICE_CORE_CONTEXT_H
#define CUCHECK_DEVICE_CORE_CONTEXT_H

#include "device/core/Analyses.h"
#include "device/core/Coverage.h"
#include "device/core/DescriptorPool.h"
#include "device/core/DeviceRuntime.h"
#include "device/core/Exemptions.h"

namespace cucheck {

struct DeviceContext {
  llvm::Module &M;
  const SourceFacts &Facts;
  bool Optimized;
  Analyses &Passes;
  const Exemptions &Exempt;
  DeviceRuntime &Runtime;
  DescriptorPool &Descriptors;
  CoverageMap &Counts;
};

/// The functions that \p M defines, except libdevice's private ones. Those
/// touch only their own tables and out-parameters.
llvm::SmallVector<llvm::Function *> functionsToCheck(llvm::Module &M);

} // namespace cucheck

#endif

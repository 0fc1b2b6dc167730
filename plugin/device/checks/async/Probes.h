// Emits the code that records a kernel's accesses in the trace of its launch.

#ifndef CUCHECK_DEVICE_CHECKS_ASYNC_PROBES_H
#define CUCHECK_DEVICE_CHECKS_ASYNC_PROBES_H

#include "device/checks/async/AccessSummary.h"

namespace cucheck {

struct Probe : Access {
  TraceRoot Root;
  unsigned Group;
  /// The number of its source position, from 1 on.
  unsigned Site;
  /// From Pointer to the first of the Size bytes.
  uint64_t Offset = 0;
};

/// For a tracing clone, whose last parameters are a budget and a handle for
/// each of \p NumGroups access groups.
void emitCloneProbes(llvm::Function &Clone, llvm::ArrayRef<Probe> Probes,
                     unsigned NumGroups, DeviceContext &Context);

/// For a version without those parameters. It computes its launch's \p Key, and
/// looks for that in the lists that \p Info points to.
void emitKernelProbes(llvm::Function &Kernel, llvm::ArrayRef<Probe> Probes,
                      llvm::GlobalVariable &Info,
                      llvm::ArrayRef<abi::order::KeyPart> Key,
                      DeviceContext &Context);

} // namespace cucheck

#endif

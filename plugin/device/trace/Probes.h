// Emits the code that records a kernel's accesses in the trace of its launch.

#ifndef CUCHECK_DEVICE_TRACE_PROBES_H
#define CUCHECK_DEVICE_TRACE_PROBES_H

#include "device/trace/Survey.h"

namespace cucheck {

struct Probe : Access {
  TraceRoot Root;
  unsigned AccessGroup;
  /// From 1 on.
  unsigned Site;
  /// From Pointer to the first of the Size bytes.
  uint64_t Offset = 0;
};

/// For a kernel whose last parameters are a budget and \p NumGroups
/// descriptors.
void emitCloneProbes(llvm::Function &Clone, llvm::ArrayRef<Probe> Probes,
                     unsigned NumGroups, DeviceContext &Context);

/// For one that looks its launch up, by \p Key, in the lanes of \p Info.
void emitArmedProbes(llvm::Function &Kernel, llvm::ArrayRef<Probe> Probes,
                     llvm::GlobalVariable &Info,
                     llvm::ArrayRef<abi::order::KeyPart> Key,
                     DeviceContext &Context);

} // namespace cucheck

#endif

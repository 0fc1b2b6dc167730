// Collects what kernels have left in their mailboxes.

#ifndef CUCHECK_HOST_CORE_FAULT_FAULTS_H
#define CUCHECK_HOST_CORE_FAULT_FAULTS_H

#include "core/Context.h"
#include "report/Report.h"

#include <cuda_runtime_api.h>

namespace cucheck {

/// A mailbox is the mapped host memory that a context's kernels report through.
/// The first gives an empty one, or null. These two need the state lock.
abi::Mailbox *takeMailbox();
void returnMailbox(abi::Mailbox &Used);
/// Also those that are not in use. It takes no lock.
void forEachMailbox(FunctionRef<void(abi::Mailbox &)> Visit);

/// Whether a kernel has finished writing \p Slot.
bool isFilled(const abi::Fault &Slot);

/// Words the report of a kernel's fault. It is called under the state lock.
using FaultReporter = Report (*)(const abi::Fault &);
/// Defined in checks/FaultReporters.cpp.
FaultReporter reporterOf(abi::Problem What);

/// Reports the faults that have arrived. It does not wait for the device.
void reportFaults();

/// The context has died of \p Error. Reports the access to unknown memory that
/// did it, if one is on record. Returns whether the cause has been reported.
bool reportHardwareFault(cudaError_t Error);

/// Waits a while for the kernels that still run, and reports how they end.
void finishKernels(Context &Target);

/// Adds the device's counts to the sites that have been reported.
void collectFaultCounts(Context &Target);

} // namespace cucheck

#endif

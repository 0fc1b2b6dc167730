// What the core tells the checks, and asks of them, other than at the steps of
// an operation. checks/Checks.cpp passes each event on to every check.

#ifndef CUCHECK_HOST_CORE_EVENTS_H
#define CUCHECK_HOST_CORE_EVENTS_H

#include "core/Context.h"
#include "support/Signals.h"

#include <cuda_runtime_api.h>

namespace cucheck {

class ApiCall;
struct Allocation;
struct Launch;

namespace events {

/// The program has started to use CUDA. It may come more than once.
void cudaStarts();
/// An allocation, copy, launch or free begins.
void callBegins(const ApiCall &C);
/// The arguments of \p L have been looked up. The state lock is held.
void launchResolved(const Launch &L);
/// \p A is about to be freed. With \p DeviceIsIdle, the free has just waited
/// for the device, so a check may wait for it too.
void allocationEnds(Allocation &A, bool DeviceIsIdle);

/// Kernels of \p Module are about to run for the first time in \p Current, or
/// \p Ended is gone. The state lock is held.
void moduleBound(Context &Current, CUmodule Module);
void contextEnds(const Context &Ended);

/// An allocation of \p Size bytes, or 0 if that is not known, has failed.
/// Returns whether a check has freed device memory of its own.
bool makeRoom(size_t Size);
/// How much device memory the checks would free for that, and lose nothing.
size_t spareBytes();
/// False if a check knows that no running kernel waits for later work.
bool kernelsMayWait();
/// Has the checks report what they still suspect, waiting a while for kernels
/// if they must.
void reportPending();

/// The runtime has waited for kernels that the program never waited for, and
/// one has killed the context.
void kernelsFailed(cudaError_t Error);
/// Lifecycle.h says for which signals. It runs in a signal handler.
void signalArrives(const Delivery &Signal);
/// The program's own destructors have run.
void processEnds();

} // namespace events

} // namespace cucheck

#endif

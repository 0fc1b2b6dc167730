// The start and the end of the process.

#ifndef CUCHECK_HOST_CORE_LIFECYCLE_H
#define CUCHECK_HOST_CORE_LIFECYCLE_H

#include "cucheck/abi/Calls.h"

namespace cucheck {

/// When the library is loaded.
void start();

/// After a CUDA call. Arranges to wait for the kernels and collect their faults
/// at exit, before cudart shuts down.
void watchForExit();

/// Whether that has happened, so that CUDA may be gone.
bool isExiting();

/// Waits a while for all kernels, and reports what is outstanding. The kernels
/// that follow report their sites anew.
void catchUpWithKernels();

/// Before dlclose takes \p Module away: waits for its kernels, and reports what
/// they have found.
void finishModule(const abi::Module &Module);

/// After the program's own destructors: the last reports, and the exit status.
void finish();

/// Has the checks see each SIGSEGV from now on, as events::signalArrives, ahead
/// of the program's handler.
void catchHostFaults();

/// Starts or stops the same for the other signals that would end the process.
void catchFatalSignals(bool IsWanted);

} // namespace cucheck

#endif

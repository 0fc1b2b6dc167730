// Decides which signals the checks see, as events::signalArrives, ahead of the
// program's handler.

#ifndef CUCHECK_HOST_CORE_CRASHES_H
#define CUCHECK_HOST_CORE_CRASHES_H

namespace cucheck {

/// Each SIGSEGV from now on.
void catchHostFaults();

/// Starts or stops catching the other signals that would end the process.
void catchFatalSignals(bool IsWanted);

} // namespace cucheck

#endif

// Catches host code that dereferences device memory, and a process that ends
// before its ignored failures have been reported.

#ifndef CUCHECK_HOST_CHECKS_BOUNDS_HOSTFAULTS_H
#define CUCHECK_HOST_CHECKS_BOUNDS_HOSTFAULTS_H

namespace cucheck {

/// Looks at each SIGSEGV from now on, ahead of the program's handler.
void catchHostFaults();

/// Starts or stops looking at the other signals that would end the process.
void catchFatalSignals(bool IsWanted);

/// For a process that is about to end without its exit handlers.
void reportBeforeSuddenEnd();

} // namespace cucheck

#endif

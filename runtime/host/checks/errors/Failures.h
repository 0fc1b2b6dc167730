// Tells the failures that the program looks at from those that it ignores.
//
// A failure whose result is dropped is held, because its thread may fetch it
// at any later time. It is reported when the program uses the pointer that it
// did not get, ahead of another error, or when the process ends.

#ifndef CUCHECK_HOST_CHECKS_ERRORS_FAILURES_H
#define CUCHECK_HOST_CHECKS_ERRORS_FAILURES_H

#include "checks/errors/ErrorReports.h"

namespace cucheck {

/// Holds the failure of \p C against this thread, unless the program is
/// looking.
/// \p Allocated is where an allocation would have put its pointer.
void recordFailure(const ApiCall &C, FunctionRef<Explanation()> Explain,
                   void *const *Allocated = nullptr);

/// For cudaGetLastError and cudaPeekAtLastError.
void recordFetch(const ApiCall &C, cudaError_t Error);

/// Drops the failures of this thread that unchecked code has fetched, which
/// shows in that the last error is clear again.
void noticeUncheckedFetches();
/// Turns that inference off for the failures so far, because a library has
/// dropped the last error, or a cudart is being unloaded.
void distrustLastErrors();

/// Whether any thread has a failure that it has not looked at.
bool hasIgnoredFailures();
/// Reports them, oldest first.
void reportIgnoredFailures();
/// Reports those that may have led to \p Effect, without ending the process.
void reportCausesOf(const Report &Effect);
/// Reports the failed allocation that \p Address was meant to point into.
void reportIfNeverAllocated(uintptr_t Address);

/// Whether the program knows that a kernel has killed the context.
bool isContextFailureKnown();
/// After a reset, the same failure is a new one.
void forgetLastingFailures();

} // namespace cucheck

#endif

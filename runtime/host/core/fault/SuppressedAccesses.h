// Lets a kernel carry out an access whose error is suppressed. The kernel puts
// the fault in its mailbox and waits, and a thread of the runtime answers
// whether a suppression matches. That thread exists only if some suppression is
// for kernels.

#ifndef CUCHECK_HOST_CORE_FAULT_SUPPRESSEDACCESSES_H
#define CUCHECK_HOST_CORE_FAULT_SUPPRESSEDACCESSES_H

#include "core/launch/LaunchLog.h"

namespace cucheck {

/// Starts the thread if it is needed. Returns whether kernels are to ask.
bool answerKernels();

/// Keeps what the answers about \p L depend on. A lean kernel cannot ask, so
/// those of its arguments whose errors would be suppressed lose their bounds.
/// Needs the state lock.
void prepareSuppressions(Launch &L);

/// Adds the accesses that kernels have suppressed without asking again to the
/// counts of their rules.
void collectSuppressedCounts(const Context &Target);

} // namespace cucheck

#endif

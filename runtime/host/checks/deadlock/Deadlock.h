// The report of a block that the CPU device has found deadlocked.

#ifndef CUCHECK_HOST_CHECKS_DEADLOCK_DEADLOCK_H
#define CUCHECK_HOST_CHECKS_DEADLOCK_DEADLOCK_H

#include "cucheck/abi/Deadlock.h"

namespace cucheck {

/// Ends the process, whatever the options say: the kernel cannot finish.
void reportDeadlock(const abi::Deadlock &Found);

} // namespace cucheck

#endif

// The host memory that kernels write their faults to.

#ifndef CUCHECK_HOST_CORE_FAULT_MAILBOXES_H
#define CUCHECK_HOST_CORE_FAULT_MAILBOXES_H

#include "cucheck/abi/Abi.h"
#include "support/Basics.h"

namespace cucheck {

/// An empty one, or null. These two need the state lock.
abi::Mailbox *takeMailbox();
void returnMailbox(abi::Mailbox &Used);

/// Whether any mailbox has its flag set. Every CUDA call asks, so it takes no
/// lock.
bool hasMail();

/// Also those that are not in use. It takes no lock.
void forEachMailbox(FunctionRef<void(abi::Mailbox &)> Visit);

} // namespace cucheck

#endif

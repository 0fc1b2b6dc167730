// Mailboxes: the mapped host memory that kernels report through, one for each
// context.

#ifndef CUCHECK_HOST_CORE_FAULT_MAILBOXES_H
#define CUCHECK_HOST_CORE_FAULT_MAILBOXES_H

#include "cucheck/abi/Abi.h"
#include "support/Basics.h"

namespace cucheck {

/// An empty one, or null. These two need the state lock.
abi::Mailbox *takeMailbox();
void returnMailbox(abi::Mailbox &Used);

/// Every CUDA call asks this, so it takes no lock.
bool anyMailboxIsFlagged();

/// Also those that are not in use. It takes no lock.
void forEachMailbox(FunctionRef<void(abi::Mailbox &)> Visit);

} // namespace cucheck

#endif

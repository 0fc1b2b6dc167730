// What host code does while streams are at work.

#ifndef CUCHECK_HOST_CHECKS_ORDER_HOSTCODE_H
#define CUCHECK_HOST_CHECKS_ORDER_HOSTCODE_H

#include "checks/order/Footprint.h"
#include "core/ApiCall.h"

namespace cucheck::order {

/// \p Site may be null. \p Frame is the frame pointer of the hook.
void checkHostAccess(Span Bytes, bool IsWrite, abi::Site *Site,
                     const void *Frame);

/// For a volatile or atomic access.
void noteHostFlag(uintptr_t Address, bool Reads);

/// Whether a stream has called the code that this thread is running.
bool isInHostFunction();

} // namespace cucheck::order

#endif

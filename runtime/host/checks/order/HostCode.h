// Checks what host code does while streams run: its accesses to memory that a
// pending operation uses, and its calls of code that may synchronise unseen.

#ifndef CUCHECK_HOST_CHECKS_ORDER_HOSTCODE_H
#define CUCHECK_HOST_CHECKS_ORDER_HOSTCODE_H

#include "checks/order/Footprint.h"
#include "core/ApiCall.h"
#include "cucheck/abi/Order.h"

namespace cucheck::order {

/// \p Site may be null. \p Frame is the frame pointer of the hook.
void checkHostAccess(Span Bytes, bool IsWrite, abi::Site *Site,
                     const void *Frame);

/// For a volatile or atomic access.
void recordHostFlag(uintptr_t Address, bool Reads);

/// Whether a stream has called the code that this thread is running.
bool isInHostFunction();

/// A module is checked for races, and defines \p Functions, one a line.
/// \p LooksUpBlocking says that it may ask the driver for the address of a
/// stream memory operation, or the like.
void addCheckedModule(const char *Functions, bool LooksUpBlocking);

/// Checked code calls these before and after each call that may leave it.
void recordCallOf(abi::order::Callee &Function);
void recordCallAt(const void *Function);

/// The word before \p Function, where the plugin marks checked functions, or 0
/// if that is not readable.
uint64_t markOf(const void *Function);

} // namespace cucheck::order

#endif

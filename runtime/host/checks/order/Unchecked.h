// Calls of code that may synchronise where the runtime cannot see it.

#ifndef CUCHECK_HOST_CHECKS_ORDER_UNCHECKED_H
#define CUCHECK_HOST_CHECKS_ORDER_UNCHECKED_H

#include "cucheck/abi/Order.h"

namespace cucheck::order {

/// A module is checked for races, and defines \p Functions, one a line.
/// \p LooksUpBlocking says that it may ask the driver for the address of a
/// stream memory operation, or the like.
void addCheckedModule(const char *Functions, bool LooksUpBlocking);

/// Before and after a call.
void noteCallOf(abi::order::Callee &Function);
void noteCallAt(const void *Function);

/// The word before \p Function, or 0 if that is not readable.
uint64_t markOf(const void *Function);

} // namespace cucheck::order

#endif

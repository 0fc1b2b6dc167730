// Repeats a compile-time warning when its line is reached.

#ifndef CUCHECK_HOST_CHECKS_USAGE_MISTAKES_H
#define CUCHECK_HOST_CHECKS_USAGE_MISTAKES_H

#include "core/ApiCall.h"

namespace cucheck {

/// Reports the mistake that \p Site carries, if any, on its first call.
void reportMistake(const ApiCall &C, abi::Site &Site);

} // namespace cucheck

#endif

// STATISTIC and LLVM_DEBUG for the checks. A release build of LLVM compiles
// both out, and lacks -stats and -debug-only. Here they are always compiled in,
// and are turned on by -cucheck-stats and -cucheck-debug-only=CHECK.

#ifndef CUCHECK_DEVICE_CORE_DEBUG_H
#define CUCHECK_DEVICE_CORE_DEBUG_H

#include "llvm/ADT/Statistic.h"
#include "llvm/Support/Debug.h"

namespace cucheck {
bool isDebugged(llvm::StringRef Type);
} // namespace cucheck

#undef STATISTIC
#define STATISTIC ALWAYS_ENABLED_STATISTIC

#undef LLVM_DEBUG
#define LLVM_DEBUG(...)                                                        \
  do {                                                                         \
    if (::cucheck::isDebugged(DEBUG_TYPE)) {                                   \
      __VA_ARGS__;                                                             \
    }                                                                          \
  } while (false)

#endif

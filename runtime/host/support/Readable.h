// Asks whether memory can be read, without touching it.

#ifndef CUCHECK_HOST_SUPPORT_READABLE_H
#define CUCHECK_HOST_SUPPORT_READABLE_H

#include "support/Basics.h"

#include <cerrno>
#include <cstdint>
#include <sys/syscall.h>
#include <unistd.h>

namespace cucheck {

/// Keeps errno, and is safe in a signal handler.
inline bool isHostReadable(uintptr_t Address) {
  // Linux reads the signal set, and fails with EFAULT where a load would crash,
  // before it rejects the invalid operation.
  constexpr int NoOperation = -1;
  constexpr uintptr_t SetBytes = 8;
  uintptr_t Word = Address & -SetBytes;
  ErrnoGuard Guard;
  return Word &&
         syscall(SYS_rt_sigprocmask, NoOperation, Word, nullptr, SetBytes) !=
             0 &&
         errno != EFAULT;
}

} // namespace cucheck

#endif

// Keeps errno as it is.

#ifndef CUCHECK_HOST_SUPPORT_ERRNOGUARD_H
#define CUCHECK_HOST_SUPPORT_ERRNOGUARD_H

#include <cerrno>

namespace cucheck {

/// For hooks that may come between a call of the program's and its look at
/// errno.
struct ErrnoGuard {
  int Saved = errno;
  ~ErrnoGuard() { errno = Saved; }
};

} // namespace cucheck

#endif

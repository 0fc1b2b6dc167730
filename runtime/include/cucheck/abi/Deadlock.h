// How the CPU device tells the checking runtime of a deadlock. Not for users.

#ifndef CUCHECK_ABI_DEADLOCK_H
#define CUCHECK_ABI_DEADLOCK_H

#include <cstddef>

namespace cucheck::abi {

/// The threads that wait at one place.
struct WaitingGroup {
  /// FILE:LINE:COLUMN
  const char *Where;
  const char *Text;
};

struct Deadlock {
  const char *Cause;
  const char *Kernel;
  const char *Block;
  /// At least one.
  size_t NumGroups;
  const WaitingGroup *Groups;
};

} // namespace cucheck::abi

/// Does not return.
extern "C" __attribute__((visibility("default"))) void
__cucheck_report_deadlock(const cucheck::abi::Deadlock *Found);

#endif

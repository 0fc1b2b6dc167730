// Explains a race between two streams, or between a stream and the host.

#ifndef CUCHECK_HOST_CHECKS_ORDER_RACEREPORTS_H
#define CUCHECK_HOST_CHECKS_ORDER_RACEREPORTS_H

#include "checks/order/Work.h"

namespace cucheck::order {

/// One of the two that touch a byte.
struct Party {
  /// Null for host code.
  WorkRef By;
  unsigned Touch = 0;
  /// In a kernel, from 1 on.
  unsigned Site = 0;
  /// For host code.
  Place At = {};
  bool Writes = false;
};

struct Race {
  /// In the order of the host's calls.
  Party First, Second;
  uintptr_t Byte;
};

/// Call it without a lock.
void report(const Race &Found);

} // namespace cucheck::order

#endif

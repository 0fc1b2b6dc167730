// Explains a race between two streams, or between a stream and the host.

#ifndef CUCHECK_HOST_CHECKS_ORDER_RACEREPORTS_H
#define CUCHECK_HOST_CHECKS_ORDER_RACEREPORTS_H

#include "checks/order/Operations.h"

namespace cucheck::order {

/// One of the two sides of a race.
struct Party {
  /// Null for host code.
  OperationRef By;
  /// Into its Accesses.
  unsigned Index = 0;
  /// For a kernel, an index into its Sites plus 1; 0 if it is not known.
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

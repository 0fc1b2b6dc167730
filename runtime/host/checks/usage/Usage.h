// Follows how each buffer is used, to warn of what is legal but wrong: a host
// and a kernel that disagree on its type, input that is only partly sent, and
// output that is only partly fetched.

#ifndef CUCHECK_HOST_CHECKS_USAGE_USAGE_H
#define CUCHECK_HOST_CHECKS_USAGE_USAGE_H

#include "core/Check.h"

namespace cucheck {

struct UsageCheck : Check {
  using Check::before;

  static void before(const ApiCall &, const op::Copy &);
  static void before(const ApiCall &, const op::ResetDevice &);

  /// Repeats the compile-time warning that the call's site carries, if any, the
  /// first time that it is reached.
  static void callBegins(const ApiCall &);
  static void launchResolved(const Launch &);
  static void allocationEnds(Allocation &, bool DeviceIsIdle);
  static void processEnds();
};

} // namespace cucheck

#endif

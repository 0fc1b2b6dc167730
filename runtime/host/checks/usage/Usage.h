// Follows how each buffer is used, to warn of what is legal but wrong: a host
// and a kernel that disagree on its type, input that is only partly sent, and
// output that is only partly fetched.

#ifndef CUCHECK_HOST_CHECKS_USAGE_USAGE_H
#define CUCHECK_HOST_CHECKS_USAGE_USAGE_H

#include "core/Check.h"

namespace cucheck {

/// Reports what is wrong in a single copy or memset. Needs the state lock.
void warnAboutCopy(const ApiCall &C, const Transfer &T);

/// Whether reading one type as the other gives nonsense. Programs commonly view
/// any data as bytes, vectors or unsigned integers, and one integer type as
/// another, so those never disagree.
bool disagree(const ElementType &One, const ElementType &Other);

/// Whether the size is the number of elements in the whole of each buffer, and
/// nothing in the source says that it is in bytes. That alone proves nothing:
/// a quarter of a buffer of floats is such a size too.
bool mayBeCount(const ApiCall &C, const Transfer &T);

/// The report on a call \p At, whose size is \p Count, once that is evident.
Report sizeIsCount(const Place &At, size_t Count, const ElementType &Element,
                   const Allocation &Buffer);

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

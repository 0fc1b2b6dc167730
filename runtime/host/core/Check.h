// The base of each check. A check declares overloads for just the operations
// and events that concern it, and names the others with `using Check::before;`
// and so on. Nothing is virtual, so what a check does not declare costs
// nothing.

#ifndef CUCHECK_HOST_CORE_CHECK_H
#define CUCHECK_HOST_CORE_CHECK_H

#include "core/Events.h"
#include "core/Operation.h"

namespace cucheck {

/// Each call gets a new object, whose members last from admit to conclude.
struct Check {
  /// If false, the check sees no operations. It still sees the events.
  static bool isOn() { return true; }

  // The steps that Operation.h lists. No lock is held.
  template <typename Op> static bool admit(const ApiCall &, const Op &) {
    return true;
  }
  template <typename Op> static void before(const ApiCall &, const Op &) {}
  template <typename Op> static void after(const ApiCall &, const Op &) {}
  template <typename Op> static void conclude(const ApiCall &, const Op &) {}

  // The events that Events.h describes.
  static void cudaStarts() {}
  static void callBegins(const ApiCall &) {}
  static void launchResolved(const Launch &) {}
  static void allocationEnds(Allocation &, bool) {}
  static void moduleBound(Context &, CUmodule) {}
  static void contextEnds(const Context &) {}
  static bool makeRoom(size_t) { return false; }
  static size_t spareBytes() { return 0; }
  static bool kernelsMayWait() { return true; }
  static void reportPending() {}
  static void kernelsFailed(cudaError_t) {}
  static void signalArrives(const Delivery &) {}
  static void processEnds() {}
};

} // namespace cucheck

#endif

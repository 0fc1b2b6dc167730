// Provides the memory in which kernels check global races, warp masks and
// __restrict__, as cucheck/abi/Conflicts.h describes it.

#ifndef CUCHECK_HOST_CHECKS_CONFLICTS_CONFLICTS_H
#define CUCHECK_HOST_CHECKS_CONFLICTS_CONFLICTS_H

#include "core/Check.h"

namespace cucheck {

/// Needs the state lock.
Report explainGlobalRace(const abi::Fault &Found);

struct ConflictCheck : Check {
  using Check::after;

  /// Whether any kernel has used that memory.
  static bool isOn();

  /// Says so if a kernel has run out of it.
  template <typename Op> static void conclude(const ApiCall &, const Op &) {
    announceShortage();
  }
  static void processEnds() { announceShortage(); }

  /// Makes the pool of cells large enough for what the launch may write.
  static void launchResolved(const Launch &);
  /// These free the pools that have been outgrown.
  static void after(const ApiCall &, const op::Synchronize &);
  static void allocationEnds(Allocation &, bool DeviceIsIdle);

  static void moduleBound(Context &, CUmodule);
  static void contextEnds(const Context &);
  static bool makeRoom(size_t Size);
  static size_t spareBytes();

private:
  static void announceShortage();
};

} // namespace cucheck

#endif

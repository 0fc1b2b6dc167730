// Picks the version of a kernel that a launch runs, and the bounds it is given.

#ifndef CUCHECK_HOST_CORE_LAUNCH_CLONECHOICE_H
#define CUCHECK_HOST_CORE_LAUNCH_CLONECHOICE_H

#include "core/launch/LaunchLog.h"

#include <boost/container/small_vector.hpp>

namespace cucheck {

using SlotBounds = boost::container::small_vector<abi::Bounds, 16>;

struct CloneChoice {
  /// Null if the kernel itself is to be launched.
  CUfunction Function = nullptr;
  /// One for each slot.
  SlotBounds Bounds;
  /// Whether the proof leaves nothing to check against the bounds.
  bool IsProved = false;
};

/// For a checked kernel whose arguments are resolved. Needs the state lock.
CloneChoice chooseClone(const Launch &L, void *const *Arguments,
                        bool IsCooperative, Context &Current);

} // namespace cucheck

#endif

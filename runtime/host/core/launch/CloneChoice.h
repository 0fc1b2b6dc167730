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
  /// The launch's number in the log, which the clone puts in its faults.
  uint64_t LaunchNumber = 0;
  /// The parameters that a check's own clone has after the bounds.
  std::vector<uint64_t> ExtraWords;

  using Parameters = boost::container::small_vector<void *, 96>;
  /// The kernel's \p Count parameters, then pointers to the members above.
  Parameters parametersAfter(void *const *Own, size_t Count);
};

/// For a checked kernel whose arguments are resolved. Needs the state lock.
void chooseClone(CloneChoice &Choice, const Launch &L, void *const *Arguments,
                 bool IsCooperative, Context &Current);

/// Whether \p T runs as many blocks of \p L at once as the program may need.
bool keepsResidency(const Launch &L, const Clone &T, bool IsCooperative,
                    CUdevice Device);

/// Whether only registers keep the cooperative launch \p L from fitting, and
/// its blocks, which never wait, can as well run one after another.
bool fitsOnlyUnchecked(const Launch &L, CUdevice Device);

} // namespace cucheck

#endif

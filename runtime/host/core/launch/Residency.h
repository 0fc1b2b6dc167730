// How many blocks of a launch run at once. Checks cost registers, so a clone
// may fit fewer than the program counts on. Blocks that wait for each other
// would then hang.

#ifndef CUCHECK_HOST_CORE_LAUNCH_RESIDENCY_H
#define CUCHECK_HOST_CORE_LAUNCH_RESIDENCY_H

#include "core/launch/LaunchLog.h"

namespace cucheck {

/// How many blocks a multiprocessor holds; 0 if none, or if that is not known.
int residentBlocks(CUfunction Function, int Threads, size_t SharedBytes);

/// Whether \p T runs as many blocks of \p L at once as the program may need.
bool keepsResidency(const Launch &L, const Clone &T, bool IsCooperative,
                    CUdevice Device);

/// Whether only registers keep the cooperative launch \p L from fitting, and
/// its blocks, which never wait, can as well run one after another.
bool fitsOnlyUnchecked(const Launch &L, CUdevice Device);

} // namespace cucheck

#endif

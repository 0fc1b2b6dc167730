// A kernel's clones and its description for the host, as Abi.h lays them out.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_CLONES_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_CLONES_H

#include "device/checks/bounds/Instrumenter.h"
#include "device/checks/bounds/proof/Prover.h"

namespace cucheck {

/// Whether a fast clone would differ from \p Kernel, and be worth assembling.
bool deservesFastClone(const CheckedFunction &Kernel, const SourceFacts &Facts);

/// Adds the clones and the description of \p Kernel, once all functions have
/// their checks. \p Fast is from instrumentFastCopy, or empty; its function is
/// erased. \p Waits says whether the kernel may wait for another block.
void publishKernel(const CheckedFunction &Kernel, const CheckedFunction &Fast,
                   const Proof &Obligations, bool Waits,
                   const SourceFacts &Facts);

} // namespace cucheck

#endif

// Tests, for one launch, what a kernel's fast clone takes for granted.

#ifndef CUCHECK_HOST_CORE_LAUNCH_ASSUMPTIONS_H
#define CUCHECK_HOST_CORE_LAUNCH_ASSUMPTIONS_H

#include "core/Driver.h"
#include "cucheck/abi/Assumptions.h"
#include "cucheck/abi/Device.h"

#include <span>

namespace cucheck {

/// \p Bounds are those that the clone would get.
bool assumptionsHold(std::span<const abi::assumptions::Step> Steps,
                     const dim3 &Grid, const dim3 &Block,
                     void *const *Arguments,
                     std::span<const abi::Bounds> Bounds);

} // namespace cucheck

#endif

// Tests, for one launch, what a kernel's fast clone takes for granted.

#ifndef CUCHECK_HOST_CORE_LAUNCH_ASSUMPTIONS_H
#define CUCHECK_HOST_CORE_LAUNCH_ASSUMPTIONS_H

#include "core/Driver.h"
#include "cucheck/abi/Assumptions.h"
#include "cucheck/abi/Device.h"

#include <optional>
#include <span>
#include <vector>

namespace cucheck {

class LaunchAssumptions {
public:
  LaunchAssumptions() = default;
  explicit LaunchAssumptions(std::vector<abi::assumptions::Step> Given);

  /// \p Bounds are those that the clone would get.
  bool hold(const dim3 &Grid, const dim3 &Block, void *const *Arguments,
            std::span<const abi::Bounds> Bounds);

private:
  bool evaluate();

  std::vector<abi::assumptions::Step> Steps;
  /// The steps that read the launch.
  std::vector<size_t> Inputs;
  /// Of each step, for the latest launch; a program tends to repeat it.
  std::vector<uint64_t> Values;
  std::optional<bool> Verdict;
};

} // namespace cucheck

#endif

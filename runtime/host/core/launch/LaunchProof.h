// Works out a kernel's proof for the shape and the arguments of a launch.

#ifndef CUCHECK_HOST_CORE_LAUNCH_LAUNCHPROOF_H
#define CUCHECK_HOST_CORE_LAUNCH_LAUNCHPROOF_H

#include "cucheck/abi/Proof.h"

#include <vector>
#include <vector_types.h>

namespace cucheck {

class LaunchProof {
public:
  struct Result {
    /// The values of the proof's inputs.
    std::vector<uint64_t> Inputs;
    /// Whether the obligations about variables of fixed size hold.
    bool Holds = true;
    abi::proof::Footprint Shared;
    std::vector<abi::proof::Footprint> Slots;
  };

  LaunchProof() = default;
  LaunchProof(std::vector<abi::proof::Node> Nodes,
              std::vector<abi::proof::Obligation> Obligations, size_t NumSlots);

  /// Null if the launch is too small to be worth it. The result lasts until the
  /// next call.
  const Result *evaluate(const dim3 &Grid, const dim3 &Block,
                         void *const *Arguments);

private:
  void compute(Result &Into);

  std::vector<abi::proof::Node> Nodes;
  std::vector<abi::proof::Obligation> Obligations;
  size_t NumSlots = 0;
  std::vector<abi::proof::Node> InputNodes;
  std::vector<uint64_t> Inputs;
  /// The latest results; a program tends to repeat a few launches.
  std::vector<Result> Recent;
  size_t Computed = 0;
};

} // namespace cucheck

#endif

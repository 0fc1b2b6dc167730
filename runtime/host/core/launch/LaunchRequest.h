// One description for all of CUDA's forms of kernel launch.

#ifndef CUCHECK_HOST_CORE_LAUNCH_LAUNCHREQUEST_H
#define CUCHECK_HOST_CORE_LAUNCH_LAUNCHREQUEST_H

#include <cstdint>
#include <cuda_runtime_api.h>

namespace cucheck {

/// The threads of a block, or the blocks of a grid.
inline uint64_t volume(const dim3 &Size) {
  return uint64_t{Size.x} * Size.y * Size.z;
}

struct LaunchRequest {
  const void *Stub;
  dim3 Grid;
  dim3 Block;
  void **Arguments;
  size_t SharedBytes;
  cudaStream_t Stream;
  bool IsCooperative = false;
  /// The call only gives a graph's node its parameters.
  bool IsNode = false;
  /// Null unless the call takes one.
  const cudaLaunchConfig_t *Config = nullptr;

  static LaunchRequest from(const cudaLaunchConfig_t *Config, const void *Stub,
                            void **Arguments);
};

} // namespace cucheck

#endif

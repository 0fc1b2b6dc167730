// Launches kernels, with their arguments' bounds where that can be done.

#ifndef CUCHECK_HOST_CORE_LAUNCH_LAUNCH_H
#define CUCHECK_HOST_CORE_LAUNCH_LAUNCH_H

#include "core/ApiCall.h"

namespace cucheck {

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

/// Announces the <<<>>> whose stub this thread is about to call, or with null,
/// that the stub has returned.
void setLaunchSite(const abi::Call *Site);

cudaError_t launch(ApiCall &C, const LaunchRequest &Request, RealCall Real);
cudaError_t launchGraph(ApiCall &C, cudaStream_t Stream, RealCall Real);

} // namespace cucheck

#endif

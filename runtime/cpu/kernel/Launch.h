// Runs the blocks of a grid on host threads.

#ifndef CUCHECK_CPU_KERNEL_LAUNCH_H
#define CUCHECK_CPU_KERNEL_LAUNCH_H

#include "device/Modules.h"
#include "device/Queue.h"

#include <condition_variable>

namespace cucheck::cpu {

struct LaunchRequest {
  const Kernel *Code;
  dim3 Grid, Block;
  uint32_t SharedBytes;
  const Function *Of;
  std::vector<char> Parameters = {};
  /// Pointers into Parameters, one for each.
  std::vector<void *> Arguments = {};
};

/// Checks a launch against the device's limits.
Work prepareLaunch(const Function &F, dim3 Grid, dim3 Block, void **Arguments,
                   size_t SharedBytes);
/// The same, and gives it to \p Stream.
void launch(const Function &F, dim3 Grid, dim3 Block, void **Arguments,
            size_t SharedBytes, cudaStream_t Stream);

/// One run of a launch.
class Grid : public std::enable_shared_from_this<Grid> {
public:
  explicit Grid(std::shared_ptr<const LaunchRequest> Request);

  const std::shared_ptr<const LaunchRequest> Request;

  cudaError_t run();

  /// A block may be waiting for one that has yet to start, as it could on a
  /// GPU, where many more run at once. This starts one, if none has begun for
  /// \p Patience. Returns whether more could be started.
  bool widen(Clock::duration Patience);

private:
  void addWorker();
  void work();

  const uint64_t NumBlocks;
  std::atomic<uint64_t> NextBlock{0};
  std::mutex Mutex;
  std::condition_variable Finished;
  unsigned NumWorkers = 0;
  uint64_t SeenBlock = 0;
  Clock::time_point SeenAt;
};

} // namespace cucheck::cpu

#endif

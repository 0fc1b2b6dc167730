// Runs work in the background, each piece after those that it depends on.

#ifndef CUCHECK_CPU_DEVICE_QUEUE_H
#define CUCHECK_CPU_DEVICE_QUEUE_H

#include "Support.h"

#include <condition_variable>
#include <deque>

namespace cucheck::cpu {

struct LaunchRequest;

struct Work {
  /// After a kernel has failed, only work of type Callback still runs.
  enum Type { Marker, Transfer, Kernel, HostFunction, Callback };
  Type Kind = Marker;
  /// Returns the error that ends the context, if there is one. May be empty.
  std::function<cudaError_t()> Run;
  /// For a kernel.
  std::shared_ptr<const LaunchRequest> Launched = nullptr;
};

struct Job;
using JobRef = std::shared_ptr<Job>;

struct Job {
  Work What;
  unsigned NumAwaited = 0;
  std::vector<JobRef> Followers;
  /// The job's own error; or that of a job it depends on, and then it is
  /// skipped.
  cudaError_t Error = cudaSuccess;
  Clock::time_point FinishedAt;
  bool IsAwaited = false;
  std::atomic<bool> IsDone{false};
};

class Queue {
public:
  /// The job starts only with start(). Null dependencies are skipped.
  JobRef add(Work What, const std::vector<JobRef> &After);
  /// A job that is ready and quick, such as a copy, is done before this
  /// returns it.
  JobRef start(JobRef New);

  /// If the job has failed, these two make its error sticky, and throw it.
  void wait(const JobRef &Awaited);
  bool isDone(const JobRef &Asked);

  /// The error that every call returns. A kernel's error becomes sticky only
  /// once the host has waited for it, so that results do not depend on timing.
  cudaError_t stickyError() const { return Sticky; }
  /// The error of the first kernel to fail. It stops all other kernels.
  cudaError_t firstError() const { return FirstError; }
  void fail(cudaError_t Error);
  /// Waits for all work, and forgets its errors.
  void reset();

  /// Whether the host is waiting and only kernels are running, so that nothing
  /// else can end a kernel's spin.
  bool dependsOnKernels();

private:
  void run(const JobRef &Next, std::unique_lock<std::mutex> &Lock);
  void addRunners(size_t Spare);
  void serve();

  std::mutex Mutex;
  std::condition_variable Finished;
  std::deque<JobRef> Ready;
  unsigned NumRunners = 0, NumStarting = 0;
  unsigned NumUnfinished = 0, NumOthersRunning = 0, NumWaiters = 0;
  std::atomic<cudaError_t> FirstError{cudaSuccess}, Sticky{cudaSuccess};
  std::atomic<Clock::time_point> LastPoll{};
};

inline Queue &queue() { return singleton<Queue>(); }

} // namespace cucheck::cpu

#endif

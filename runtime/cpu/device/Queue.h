// Runs work in the background, each piece after those that it depends on.

#ifndef CUCHECK_CPU_DEVICE_QUEUE_H
#define CUCHECK_CPU_DEVICE_QUEUE_H

#include "Support.h"

#include <condition_variable>
#include <deque>

namespace cucheck::cpu {

struct LaunchRequest;

struct Work {
  /// Only a Callback runs after a failure.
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
  /// Its own, or that of a job before it, in which case it does not run.
  cudaError_t Error = cudaSuccess;
  Clock::time_point FinishedAt;
  bool IsAwaited = false;
  std::atomic<bool> IsDone{false};
};

class Queue {
public:
  /// The job starts only with start(). Null dependencies are skipped.
  JobRef add(Work What, const std::vector<JobRef> &After);
  /// What is ready and quick is done before this returns.
  void start(const JobRef &New);

  /// These make the job's error, if any, the context's, and throw it.
  void wait(const JobRef &Awaited);
  bool isDone(const JobRef &Asked);

  /// A kernel's error counts from when the host has waited for it, so that what
  /// a call returns does not depend on timing.
  cudaError_t stickyError() const { return Sticky; }
  /// That of the first kernel to fail, which stops all others.
  cudaError_t firstError() const { return FirstError; }
  void fail(cudaError_t Error);
  /// Waits for all work, and forgets its errors.
  void reset();

  /// Whether the host is waiting, with nothing under way but kernels.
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

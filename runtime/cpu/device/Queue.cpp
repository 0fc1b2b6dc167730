#include "device/Queue.h"

namespace cucheck::cpu {

/// How many jobs run at once, as a GPU's hardware queues allow.
static constexpr unsigned MaxRunners = 32;

JobRef Queue::add(Work What, const std::vector<JobRef> &After) {
  auto New = std::make_shared<Job>();
  New->What = std::move(What);
  New->NumAwaited = 1;
  std::lock_guard Lock(Mutex);
  ++NumUnfinished;
  for (const JobRef &Earlier : After) {
    if (Earlier && !Earlier->IsDone) {
      Earlier->Followers.push_back(New);
      ++New->NumAwaited;
    } else if (Earlier && Earlier->Error) {
      New->Error = Earlier->Error;
    }
  }
  return New;
}

JobRef Queue::start(JobRef New) {
  std::unique_lock Lock(Mutex);
  if (--New->NumAwaited)
    return New;
  if (New->What.Kind <= Work::Transfer)
    run(New, Lock);
  else
    Ready.push_back(New);
  addRunners(0);
  return New;
}

/// Starts a thread for each ready job, except \p Spare that the caller will
/// run.
void Queue::addRunners(size_t Spare) {
  while (Ready.size() > NumStarting + Spare && NumRunners < MaxRunners) {
    ++NumRunners;
    ++NumStarting;
    runInBackground([this] { serve(); });
  }
}

void Queue::serve() {
  std::unique_lock Lock(Mutex);
  --NumStarting;
  while (!Ready.empty()) {
    JobRef Next = std::move(Ready.front());
    Ready.pop_front();
    run(Next, Lock);
    addRunners(1);
  }
  --NumRunners;
}

void Queue::run(const JobRef &Next, std::unique_lock<std::mutex> &Lock) {
  bool IsOther = Next->What.Kind != Work::Kernel;
  NumOthersRunning += IsOther;
  Lock.unlock();
  if (auto Run = std::exchange(Next->What.Run, nullptr);
      Run && (!Next->Error || Next->What.Kind == Work::Callback))
    Next->Error = Run();
  Next->FinishedAt = Clock::now();
  Lock.lock();
  NumOthersRunning -= IsOther;

  Next->IsDone = true;
  --NumUnfinished;
  for (JobRef &Follower : std::exchange(Next->Followers, {})) {
    if (Next->Error)
      Follower->Error = Next->Error;
    if (!--Follower->NumAwaited)
      Ready.push_back(std::move(Follower));
  }
  if (Next->IsAwaited || !NumUnfinished)
    Finished.notify_all();
}

void Queue::wait(const JobRef &Awaited) {
  if (Awaited && !Awaited->IsDone) {
    std::unique_lock Lock(Mutex);
    Awaited->IsAwaited = true;
    ++NumWaiters;
    Finished.wait(Lock, [&] { return Awaited->IsDone.load(); });
    --NumWaiters;
  }
  isDone(Awaited);
}

bool Queue::isDone(const JobRef &Asked) {
  if (!Asked)
    return true;
  if (!Asked->IsDone) {
    LastPoll = Clock::now();
    return false;
  }
  if (Asked->Error) {
    flushKernelOutput();
    throw Failure{Sticky = Asked->Error};
  }
  return true;
}

void Queue::fail(cudaError_t Error) {
  cudaError_t None = cudaSuccess;
  FirstError.compare_exchange_strong(None, Error);
}

void Queue::reset() {
  std::unique_lock Lock(Mutex);
  ++NumWaiters;
  Finished.wait(Lock, [&] { return !NumUnfinished; });
  --NumWaiters;
  FirstError = Sticky = cudaSuccess;
}

bool Queue::dependsOnKernels() {
  std::lock_guard Lock(Mutex);
  bool Polls = Clock::now() - LastPoll.load() < std::chrono::milliseconds(100);
  return (NumWaiters || Polls) && !NumOthersRunning;
}

} // namespace cucheck::cpu

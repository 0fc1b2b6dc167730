// Host threads that are kept for reuse.

#include "Support.h"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <pthread.h>

namespace cucheck::cpu {
namespace {

struct Pool {
  std::mutex Mutex;
  std::condition_variable HasTask;
  std::deque<std::function<void()>> Tasks;
  size_t NumIdle = 0;
};

} // namespace

static void *serve(void *) {
  // Signals from outside are for the program's own threads.
  sigset_t Blocked;
  sigfillset(&Blocked);
  for (int Own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    sigdelset(&Blocked, Own);
  pthread_sigmask(SIG_BLOCK, &Blocked, nullptr);
  pthread_setname_np(pthread_self(), "cucheck-cpu");

  Pool &P = singleton<Pool>();
  for (std::unique_lock Lock(P.Mutex);; ++P.NumIdle) {
    P.HasTask.wait(Lock, [&] { return !P.Tasks.empty(); });
    --P.NumIdle;
    std::function<void()> Task = std::move(P.Tasks.front());
    P.Tasks.pop_front();
    Lock.unlock();
    std::exchange(Task, nullptr)();
    Lock.lock();
  }
}

void runInBackground(std::function<void()> Task) {
  Pool &P = singleton<Pool>();
  std::unique_lock Lock(P.Mutex);
  P.Tasks.push_back(std::move(Task));
  if (P.Tasks.size() <= P.NumIdle) {
    Lock.unlock();
    return P.HasTask.notify_one();
  }
  ++P.NumIdle;
  pthread_t New;
  if (int Error = pthread_create(&New, nullptr, serve, nullptr))
    stop(cat("cucheck: error: the CPU device cannot start a thread: ",
             std::strerror(Error)));
  pthread_detach(New);
}

} // namespace cucheck::cpu

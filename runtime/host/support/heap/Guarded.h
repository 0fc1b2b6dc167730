// State under a mutex that survives fork.

#ifndef CUCHECK_HOST_SUPPORT_HEAP_GUARDED_H
#define CUCHECK_HOST_SUPPORT_HEAP_GUARDED_H

#include "support/Pages.h"

#include <atomic>
#include <new>

namespace cucheck::heap {

/// The process that any thread is forking from, or 0 outside fork.
inline std::atomic<pid_t> ForkingFrom;

/// Whether this thread is running the fork handlers of a new child.
inline bool inForkChild() {
  pid_t Parent = ForkingFrom;
  return Parent && Parent != getpid();
}

/// Holding the mutex across fork could deadlock: fork goes on to take the locks
/// of stdio and of other handlers, whose owners may be waiting in malloc. So a
/// child that inherits a half-finished update starts afresh instead.
template <typename State> class Guarded {
public:
  template <typename Function> auto with(Function Use) {
    // Another library's child handler can allocate before ours has run.
    if (inForkChild())
      recoverInChild();
    std::scoped_lock Lock(Mutex);
    return Use(Value);
  }

  void recoverInChild() {
    if (Mutex.try_lock()) {
      Mutex.unlock();
      return;
    }
    new (&Mutex) std::mutex;
    new (&Value) State;
  }

private:
  std::mutex Mutex;
  State Value;
};

} // namespace cucheck::heap

#endif

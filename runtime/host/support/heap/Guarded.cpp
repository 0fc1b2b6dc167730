#include "support/heap/Guarded.h"

#include <unistd.h>

namespace cucheck::heap {

std::atomic<pid_t> ForkingFrom;

bool inForkChild() {
  pid_t Parent = ForkingFrom;
  return Parent && Parent != getpid();
}

} // namespace cucheck::heap

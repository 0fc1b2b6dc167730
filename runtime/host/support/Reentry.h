// Notices when the runtime is entered from within itself. The C library and the
// CUDA driver call malloc, which the program may have replaced with checked
// code. The runtime's records may then be half updated, and its locks held.

#ifndef CUCHECK_HOST_SUPPORT_REENTRY_H
#define CUCHECK_HOST_SUPPORT_REENTRY_H

#include "support/Basics.h"

#include <functional>

namespace cucheck {

/// Each entry point that may call a library has one on its stack.
class RuntimeScope : NonCopyable {
public:
  RuntimeScope() {
    // A longjmp out of a signal handler may have left a dead scope behind.
    if (Outermost && std::less<>()(this, Outermost) &&
        Outermost->Self == Outermost)
      return;
    Outermost = Self = this;
  }
  ~RuntimeScope() {
    if (Self)
      Outermost = nullptr;
  }

  /// If so, the entry point must check nothing and record nothing.
  bool isNested() const { return !Self; }
  /// Whether a new one would be nested.
  static bool isActive() { return RuntimeScope().isNested(); }

private:
  static inline thread_local const RuntimeScope *Outermost;
  const RuntimeScope *Self = nullptr;
};

} // namespace cucheck

#endif

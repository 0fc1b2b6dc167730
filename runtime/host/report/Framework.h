// What a framework adds to reports: its script's lines, and its own words.

#ifndef CUCHECK_HOST_REPORT_FRAMEWORK_H
#define CUCHECK_HOST_REPORT_FRAMEWORK_H

#include "cucheck/framework.h"
#include "report/Symbolizer.h"
#include "support/Basics.h"

#include <atomic>

// NOLINTNEXTLINE(readability-identifier-naming): the C interface names it.
struct cucheck_stack {
  /// Innermost first.
  std::vector<cucheck::Location> Lines;
};

namespace cucheck {

using ScriptStack = cucheck_stack;

/// Null if the process has none.
inline std::atomic<const cucheck_framework *> Framework;

inline const ScriptStack *currentScript() {
  const cucheck_framework *Own = Framework.load(std::memory_order_acquire);
  return Own && Own->CurrentStack ? Own->CurrentStack() : nullptr;
}

/// Empty if it is not known.
inline std::string describeContents(uintptr_t Start, size_t Size) {
  std::array<char, 200> Text{};
  if (const cucheck_framework *Own = Framework; Own && Own->Describe)
    Own->Describe(toPointer(Start), Size, Text.data(), Text.size() - 1);
  return Text.data();
}

inline const char *reuseHint() {
  const cucheck_framework *Own = Framework;
  return Own && Own->ReuseHint
             ? Own->ReuseHint
             : "make the allocator's stream wait for the other one before the "
               "buffer is released";
}

} // namespace cucheck

#endif

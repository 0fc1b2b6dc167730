// Host call stacks, and their source lines.

#ifndef CUCHECK_HOST_REPORT_SYMBOLIZER_H
#define CUCHECK_HOST_REPORT_SYMBOLIZER_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cucheck {

/// Addresses inside the instructions being executed, innermost first.
struct CallStack {
  std::array<uintptr_t, 32> Addresses{};
  unsigned Depth = 0;
};

struct SourceFrame {
  /// Empty if the code has no line table.
  std::string File;
  unsigned Line = 0;
  /// Demangled; may be empty.
  std::string Function;
};

/// The caller's stack, without the runtime's own frames. In a signal handler
/// it starts at the interrupted instruction.
CallStack captureStack();

/// One frame for each address and each call inlined there, innermost first.
/// Reads the debug information on first use, so call it only to report.
std::vector<SourceFrame> symbolize(const CallStack &Stack);

/// Returns \p Name unchanged if it is not a mangled name.
std::string demangle(const std::string &Name);

} // namespace cucheck

#endif

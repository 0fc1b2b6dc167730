// Host call stacks, their source lines, and the names of functions.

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

struct Location {
  std::string File;
  unsigned Line = 0;
  /// 0 if unknown.
  unsigned Column = 0;
  /// Empty if unknown.
  std::string Function = {};

  explicit operator bool() const { return Line != 0; }
};

/// The caller's stack, without the runtime's own frames. In a signal handler
/// it starts at the interrupted instruction.
CallStack captureStack();

/// One frame for each address and each call inlined there, innermost first.
/// Code without a line table gives no file or line. Reads the debug information
/// on first use, so call it only to report.
std::vector<Location> symbolize(const CallStack &Stack);

/// Returns \p Name unchanged if it is not a mangled name.
std::string demangle(const std::string &Name);

/// A demangled name that is too long, with its innermost template arguments,
/// and at last its parameters, left out: "sort<Policy<...>, int>(int*)".
std::string shortName(const std::string &Name);

} // namespace cucheck

#endif

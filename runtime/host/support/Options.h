// CUCHECK_OPTIONS, which has the syntax of ASAN_OPTIONS.

#ifndef CUCHECK_HOST_SUPPORT_OPTIONS_H
#define CUCHECK_HOST_SUPPORT_OPTIONS_H

#include <cstdint>
#include <string>
#include <string_view>

namespace cucheck {

struct Options {
#define CUCHECK_OPTION(Type, Member, Name, Default, Description)               \
  Type Member = Default;
#include "support/Options.def"

  /// Applies \p Text. Returns what is wrong with it, or "".
  std::string parse(std::string_view Text);

  /// What help=1 prints.
  std::string describe() const;
};

/// The process's options. Bad ones end it, with a message and status 1.
const Options &options();

} // namespace cucheck

#endif

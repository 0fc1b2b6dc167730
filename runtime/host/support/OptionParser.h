// The syntax of CUCHECK_OPTIONS and CUCHECK_CPU_OPTIONS, which is that of
// ASAN_OPTIONS.

#ifndef CUCHECK_HOST_SUPPORT_OPTIONPARSER_H
#define CUCHECK_HOST_SUPPORT_OPTIONPARSER_H

#include "support/Basics.h"
#include "support/Text.h"

#include <optional>

namespace cucheck {

/// Applies one setting. Returns what is wrong with it, or "".
using OptionSetter =
    FunctionRef<std::string(std::string_view Name, std::string_view Value)>;

constexpr std::string_view OptionSeparators = " ,:\n\t\r";

/// Takes one NAME=VALUE off the front of \p Text.
inline std::string parseOption(std::string_view &Text, OptionSetter Set) {
  size_t Equals = Text.find('=');
  std::string_view Word = Text.substr(0, Text.find_first_of(OptionSeparators));
  if (Equals >= Word.size())
    return cat("expected NAME=VALUE, not ", inQuotes(Word),
               "; a value with a space, colon or comma needs quotes");
  std::string_view Name = Text.substr(0, Equals);
  Text.remove_prefix(Equals + 1);

  std::string_view Value = Word.substr(Equals + 1);
  size_t Length = Value.size();
  if (!Text.empty() && (Text[0] == '"' || Text[0] == '\'')) {
    size_t Close = Text.find(Text[0], 1);
    if (Close == Text.npos)
      return cat("the quotes around the value of ", Name, " are not closed");
    Value = Text.substr(1, Close - 1);
    Length = Close + 1;
  }
  Text.remove_prefix(Length);
  return Set(Name, Value);
}

/// Returns the first thing that is wrong with \p Text, or "".
inline std::string parseOptions(std::string_view Text, OptionSetter Set) {
  size_t Length = Text.size();
  for (size_t Start = 0;
       (Start = Text.find_first_not_of(OptionSeparators)) != Text.npos;) {
    Text.remove_prefix(Start);
    size_t Position = Length - Text.size() + 1;
    if (std::string Problem = parseOption(Text, Set); !Problem.empty())
      return cat("at character ", Position, ": ", Problem);
  }
  return "";
}

/// Nothing unless all of \p Value is a whole number below 2^32.
inline std::optional<uint32_t> parseNumber(std::string_view Value) {
  uint32_t Number = 0;
  auto [Stop, Error] = std::from_chars(Value.begin(), Value.end(), Number);
  return Stop == Value.end() && Error == std::errc() ? std::optional(Number)
                                                     : std::nullopt;
}

} // namespace cucheck

#endif

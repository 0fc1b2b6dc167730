// Builds the sentences of reports.

#ifndef CUCHECK_HOST_SUPPORT_TEXT_H
#define CUCHECK_HOST_SUPPORT_TEXT_H

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace cucheck {

/// Joins strings and integers.
template <typename... Parts> std::string cat(const Parts &...Each) {
  std::string Result;
  auto Append = [&](const auto &Part) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(Part)>>)
      Result += std::to_string(Part);
    else
      Result += Part;
  };
  (Append(Each), ...);
  return Result;
}

inline std::string hex(uint64_t Value) {
  char Digits[16];
  char *End = std::to_chars(Digits, std::end(Digits), Value, 16).ptr;
  return "0x" + std::string(Digits, End);
}

inline std::string inQuotes(std::string_view Name) {
  return cat("'", Name, "'");
}

/// "byte", "floats", "elements of type 'Node *'".
inline std::string nounFor(uint64_t Count, std::string_view Noun) {
  const char *Plural = Count == 1 ? "" : "s";
  if (Noun.find_first_of("*<(") != Noun.npos || Noun.back() == 's')
    return cat("element", Plural, " of type ", inQuotes(Noun));
  return cat(Noun, Plural);
}

inline std::string countOf(uint64_t Count, std::string_view Noun) {
  return cat(Count, " ", nounFor(Count, Noun));
}
inline std::string bytes(uint64_t Count) { return countOf(Count, "byte"); }

/// "(3,0,0)"
inline std::string coordinates(const uint32_t (&Values)[3]) {
  return cat("(", Values[0], ",", Values[1], ",", Values[2], ")");
}

} // namespace cucheck

#endif

// Builds the sentences of reports.

#ifndef CUCHECK_HOST_SUPPORT_TEXT_H
#define CUCHECK_HOST_SUPPORT_TEXT_H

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

std::string hex(uint64_t Value);
inline std::string inQuotes(std::string_view Name) {
  return cat("'", Name, "'");
}

/// "byte", "floats", "elements of type 'Node *'".
std::string nounFor(uint64_t Count, std::string_view Noun);
inline std::string countOf(uint64_t Count, std::string_view Noun) {
  return cat(Count, " ", nounFor(Count, Noun));
}
inline std::string bytes(uint64_t Count) { return countOf(Count, "byte"); }

/// "(3,0,0)"
std::string coordinates(const uint32_t (&Values)[3]);

} // namespace cucheck

#endif

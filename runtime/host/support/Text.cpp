#include "support/Text.h"

#include <cinttypes>
#include <cstdio>

namespace cucheck {

std::string hex(uint64_t Value) {
  char Buffer[20];
  std::snprintf(Buffer, sizeof(Buffer), "0x%" PRIx64, Value);
  return Buffer;
}

std::string nounFor(uint64_t Count, std::string_view Noun) {
  const char *Plural = Count == 1 ? "" : "s";
  if (Noun.find_first_of("*<(") != Noun.npos || Noun.back() == 's')
    return cat("element", Plural, " of type ", inQuotes(Noun));
  return cat(Noun, Plural);
}

std::string coordinates(const uint32_t (&Values)[3]) {
  return cat("(", Values[0], ",", Values[1], ",", Values[2], ")");
}

} // namespace cucheck

#include "core/fault/FaultText.h"

#include <cstdlib>
#include <string_view>

namespace cucheck {

/// Takes one list of strings off the front of \p Text.
static std::vector<std::string> takeList(std::string_view &Text) {
  std::vector<std::string> List;
  while (!Text.empty()) {
    std::string_view String = Text.substr(0, Text.find('\0'));
    Text.remove_prefix(std::min(String.size() + 1, Text.size()));
    if (String == "\n")
      break;
    List.emplace_back(String);
  }
  return List;
}

static unsigned number(const char *Text) {
  return static_cast<unsigned>(std::strtoul(Text, nullptr, 10));
}

static Location locate(const std::string &File, const std::string &Position) {
  return {File, number(Position.c_str()),
          number(Position.c_str() + (Position.find(':') + 1))};
}

FaultText::FaultText(const abi::Fault &F) {
  std::string_view Text(F.Strings, sizeof(F.Strings));
  if (std::vector<std::string> Fields = takeList(Text); Fields.size() == 5)
    Variable = {intern(Fields[0]),
                {intern(Fields[1]), number(Fields[2].c_str())},
                locate(Fields[3], Fields[4])};
  std::vector<std::string> Fields = takeList(Text);
  for (size_t I = 0; I + 3 <= Fields.size(); I += 3)
    Frames.push_back({locate(Fields[I], Fields[I + 1]), Fields[I + 2]});
  for (Location *Call : {&Allocated, &Freed})
    if (Fields = takeList(Text); Fields.size() >= 2)
      *Call = locate(Fields[0], Fields[1]);
}

} // namespace cucheck

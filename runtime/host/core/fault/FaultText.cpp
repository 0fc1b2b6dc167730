// Reads the strings that a faulting thread copied out.

#include "core/fault/FaultScene.h"

#include <cstdlib>
#include <string_view>

namespace cucheck {

using Strings = std::vector<std::string>;

/// Takes strings that end in \p End off the front of \p Text, up to one that is
/// only a newline.
static Strings takeList(std::string_view &Text, char End = '\0') {
  Strings List;
  while (!Text.empty()) {
    std::string_view String = Text.substr(0, Text.find(End));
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

static std::vector<DeviceFrame> readFrames(const Strings &Fields) {
  std::vector<DeviceFrame> Frames;
  for (size_t I = 0; I + 3 <= Fields.size(); I += 3)
    Frames.push_back({locate(Fields[I], Fields[I + 1]), Fields[I + 2]});
  return Frames;
}

static std::vector<AccessSource> readSources(std::string_view Text) {
  std::vector<AccessSource> Sources;
  Strings Lines = takeList(Text, '\n');
  for (size_t I = 0; I + 4 <= Lines.size(); I += 4) {
    auto Has = [&](char Letter) {
      return Lines[I + 3].find(Letter) != std::string::npos;
    };
    Sources.push_back(
        {Lines[I], Lines[I + 1], Lines[I + 2], Has('d'), Has('t'), Has('i')});
  }
  return Sources;
}

FaultText::FaultText(const abi::Fault &F) {
  std::string_view Text(F.Strings, sizeof(F.Strings));
  if (Strings Fields = takeList(Text); Fields.size() >= 5) {
    Variable = {intern(Fields[0]),
                {intern(Fields[1]), number(Fields[2].c_str())},
                locate(Fields[3], Fields[4]),
                {}};
    for (size_t I = 5; I < Fields.size(); ++I)
      Variable->InnerDimensions.push_back(
          std::max(1U, number(Fields[I].c_str())));
  }
  Strings Fields = takeList(Text);
  Frames = readFrames(Fields);
  if (Fields.size() % 3 == 1)
    Sources = readSources(Fields.back());
  Allocated = readFrames(takeList(Text));
  Freed = readFrames(takeList(Text));
}

} // namespace cucheck

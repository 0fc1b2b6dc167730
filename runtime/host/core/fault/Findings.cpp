// The reports whose words come from the plugin; see cucheck/abi/Findings.h.

#include "core/fault/FaultScene.h"

#include <bit>
#include <cstring>

namespace cucheck {

static std::string shown(uint64_t Value, char Form) {
  if (Form == 'x')
    return hex(Value);
  if (Form == 'd')
    return cat(static_cast<int64_t>(Value));
  if (Form == 'u')
    return cat(Value);
  constexpr int Digits = 7;
  char Text[32];
  return {Text,
          std::to_chars(Text, std::end(Text), std::bit_cast<double>(Value),
                        std::chars_format::general, Digits)
              .ptr};
}

static std::string withValues(std::string_view Message, const abi::Query &Q) {
  const uint64_t Values[] = {Q.Address, Q.Size, Q.Scope};
  std::string Result;
  for (size_t I = 0; I < Message.size(); ++I) {
    std::string_view Field = Message.substr(I, 4);
    if (Field.size() == 4 && Field[0] == '{' && Field[1] >= '0' &&
        Field[1] <= '2' && Field[3] == '}') {
      Result += shown(Values[Field[1] - '0'], Field[2]);
      I += Field.size() - 1;
    } else {
      Result += Message[I];
    }
  }
  return Result;
}

Report explainRequirement(const abi::Fault &Found) {
  const char *Next = Found.Strings;
  auto Take = [&] { return Next += std::strlen(Next) + 1; };
  const char *Message = Take();
  const char *Hint = Take();
  FaultScene Scene(
      Found, [](FaultScene::LaunchTest Test) { return findAnyLaunch(Test); });
  Scene.Text.Variable.reset();
  Report R = Scene.begin(Scene.kind(), withValues(Message, Found.Asked));
  for (auto *Site : {&Scene.Text.Allocated, &Scene.Text.Freed}) {
    const char *Text = Take();
    std::vector<DeviceFrame> Frames = std::exchange(*Site, {});
    if (!Frames.empty())
      R.Notes.push_back(
          {Frames[0].Where, Text, Frames[0].Where.Line != R.Where.Line});
  }
  Scene.addNotes(R);
  return R.hint(Hint);
}

} // namespace cucheck

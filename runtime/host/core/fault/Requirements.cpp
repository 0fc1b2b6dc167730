#include "core/fault/Requirements.h"

#include "core/fault/FaultScene.h"

#include <algorithm>
#include <cstring>

namespace cucheck {

Kind kindOfRequirement(const abi::Fault &Found) {
  // A runtime that is older than the plugin may not know the kind.
  const Kind *Known =
      std::find_if(std::begin(AllKinds), std::end(AllKinds), [&](Kind Each) {
        return !std::strcmp(tagOf(Each), Found.Strings);
      });
  return Known == std::end(AllKinds) ? Kind::ApiError : *Known;
}

Report explainRequirement(const abi::Fault &Found) {
  const char *Message = Found.Strings + std::strlen(Found.Strings) + 1;
  const char *Hint = Message + std::strlen(Message) + 1;
  FaultScene Scene(
      Found, [](FaultScene::LaunchTest Test) { return findLaunch(Test); });
  Report R = Scene.begin(Scene.kind(), Message);
  Scene.addNotes(R);
  return *Hint ? R.hint(Hint) : R;
}

} // namespace cucheck

#include "core/Effects.h"

#include <algorithm>
#include <vector>

namespace cucheck {

Effect effectOf(std::string_view Function) {
  using Row = std::pair<std::string_view, Effect>;
  // Never destroyed: static destructors call CUDA too.
  static const std::vector<Row> &Sorted = *[] {
    auto *Rows = new std::vector<Row>;
#define CUCHECK_EFFECT(What, ...)                                              \
  for (const char *Name : {__VA_ARGS__})                                       \
    Rows->emplace_back(Name, Effect::What);
#include "core/Effects.def"
    std::sort(Rows->begin(), Rows->end());
    return Rows;
  }();
  auto Found =
      std::lower_bound(Sorted.begin(), Sorted.end(), Row(Function, {}));
  return Found != Sorted.end() && Found->first == Function ? Found->second
                                                           : Effect::Unknown;
}

} // namespace cucheck

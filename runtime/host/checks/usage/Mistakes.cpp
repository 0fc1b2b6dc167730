// Repeats a compile-time warning when its line is reached.

#include "checks/usage/Usage.h"
#include "report/Sink.h"

#include <sstream>

namespace cucheck {

void UsageCheck::callBegins(const ApiCall &C) {
  abi::Site &Site = C.site();
  if (!__atomic_load_n(&Site.Mistake, __ATOMIC_RELAXED))
    return;
  // This interns the site, after which no thread copies the field.
  Place At = C.place();
  if (!__atomic_exchange_n(&Site.Mistake, nullptr, __ATOMIC_RELAXED))
    return;

  std::istringstream Lines(At.Site->Mistake);
  std::string Tag, Message, Hint;
  std::getline(Lines, Tag);
  std::getline(Lines, Message);
  std::getline(Lines, Hint);
  for (Kind What : AllKinds)
    if (Tag == tagOf(What))
      emit(Report(What, At, Message).hint(Hint));
}

} // namespace cucheck

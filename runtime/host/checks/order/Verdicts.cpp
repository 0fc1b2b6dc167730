#include "checks/order/Verdicts.h"

#include "checks/order/HostCode.h"
#include "checks/order/Races.h"
#include "core/Modules.h"

#include <chrono>
#include <thread>

namespace cucheck::order {

static void settleWhile(FunctionRef<bool(const Races &)> IsOpen) {
  constexpr std::chrono::seconds Patience(5);
  if (!hasRaceCheck() || RaceLock::isHeld() || isInHostFunction())
    return;
  for (auto Deadline = std::chrono::steady_clock::now() + Patience;
       std::chrono::steady_clock::now() < Deadline;
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    RaceLock All;
    if (IsOpen(*All))
      All->settle(/*All=*/true);
    if (!IsOpen(*All))
      return;
  }
}

void finishRaces() {
  settleWhile([](const Races &All) { return All.hasOpenCases(); });
}

void finishRacesOver(uintptr_t Address, size_t Size) {
  settleWhile([&](const Races &All) {
    return !All.Order.hasShutGates() &&
           All.hasSuspectsOver({Address, Address + Size});
  });
}

} // namespace cucheck::order

#include "checks/deadlock/Deadlock.h"

#include "core/fault/Faults.h"
#include "core/memory/Registry.h"
#include "report/Sink.h"
#include "report/Symbolizer.h"

namespace cucheck {

/// Reads FILE:LINE:COLUMN.
static Location parseLocation(std::string Text) {
  Location Where;
  for (unsigned *Number : {&Where.Column, &Where.Line}) {
    size_t Colon = Text.rfind(':');
    if (Colon == Text.npos)
      return {};
    *Number = std::strtoul(&Text[Colon + 1], nullptr, 10);
    Text.erase(Colon);
  }
  Where.File = std::move(Text);
  return Where;
}

void reportDeadlock(const abi::Deadlock &Found) {
  Report R(Kind::Deadlock, {parseLocation(Found.Groups[0].Where)},
           cat("a block is deadlocked: ", Found.Cause));
  R.IsFatal = true;
  R.detail(cat("in ", shortName(Found.Kernel), ", block ", Found.Block));
  for (size_t I = 0; I < Found.NumGroups; ++I)
    R.note(parseLocation(Found.Groups[I].Where), Found.Groups[I].Text);

  // An access that was skipped may be the cause. The lock's holder may be
  // waiting for this very kernel.
  std::unique_lock Lock(stateMutex(), std::chrono::seconds(2));
  if (Lock)
    reportFaults();
  emit(R);
  closeSink();
}

} // namespace cucheck

#include "core/Crashes.h"
#include "core/Events.h"
#include "support/Options.h"

#include <csignal>

namespace cucheck {

void catchHostFaults() {
  if (options().HandleSegv)
    watchSignal(SIGSEGV, Watch::Always, events::signalArrives);
}

void catchFatalSignals(bool IsWanted) {
  if (!options().HandleSegv)
    return;
  catchHostFaults();
  // The last two end a program that waits for a kernel that never ran.
  for (int Signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGINT, SIGTERM})
    watchSignal(Signal, IsWanted ? Watch::IfFatal : Watch::Never,
                events::signalArrives);
}

} // namespace cucheck

// Passes the events of core/Events.h on to the checks.

#include "checks/Checks.h"
#include "support/Reentry.h"

namespace cucheck {

template <typename Visitor> static void notify(Visitor Visit) {
  Checks All;
  forEachCheck(All, Visit);
}

#define CUCHECK_EVENT(Name, Parameters, Arguments)                             \
  void events::Name Parameters {                                               \
    notify([&](auto &Each) { Each.Name Arguments; });                          \
  }
CUCHECK_EVENT(cudaStarts, (), ())
CUCHECK_EVENT(callBegins, (const ApiCall &C), (C))
CUCHECK_EVENT(launchResolved, (const Launch &L), (L))
CUCHECK_EVENT(allocationEnds, (Allocation & A, bool DeviceIsIdle),
              (A, DeviceIsIdle))
CUCHECK_EVENT(moduleBound, (Context & Current, CUmodule Module),
              (Current, Module))
CUCHECK_EVENT(contextEnds, (const Context &Ended), (Ended))
CUCHECK_EVENT(reportPending, (), ())
CUCHECK_EVENT(kernelsFailed, (cudaError_t Error), (Error))
CUCHECK_EVENT(processEnds, (), ())

bool events::makeRoom(size_t Size) {
  bool HasFreed = false;
  notify([&](auto &Each) { HasFreed = HasFreed || Each.makeRoom(Size); });
  return HasFreed;
}

size_t events::spareBytes() {
  size_t Sum = 0;
  notify([&](auto &Each) { Sum += Each.spareBytes(); });
  return Sum;
}

bool events::kernelsMayWait() {
  bool MayWait = true;
  notify([&](auto &Each) { MayWait &= Each.kernelsMayWait(); });
  return MayWait;
}

// In reverse, since the error check assumes that the process is about to end.
void events::signalArrives(const Delivery &Signal) {
  RuntimeScope Scope;
  Checks All;
  forEachCheckReversed(All, [&](auto &Each) { Each.signalArrives(Signal); });
}

} // namespace cucheck

#include "checks/Checks.h"
#include "support/Reentry.h"

namespace cucheck {

template <typename Visitor> static void notify(Visitor Visit) {
  Checks All;
  forEachCheck(All, Visit);
}

void events::cudaStarts() {
  notify([](auto &Each) { Each.cudaStarts(); });
}

void events::callBegins(const ApiCall &C) {
  notify([&](auto &Each) { Each.callBegins(C); });
}

void events::launchResolved(const Launch &L) {
  notify([&](auto &Each) { Each.launchResolved(L); });
}

void events::allocationEnds(Allocation &A, bool DeviceIsIdle) {
  notify([&](auto &Each) { Each.allocationEnds(A, DeviceIsIdle); });
}

void events::moduleBound(Context &Current, CUmodule Module) {
  notify([&](auto &Each) { Each.moduleBound(Current, Module); });
}

void events::contextEnds(const Context &Ended) {
  notify([&](auto &Each) { Each.contextEnds(Ended); });
}

bool events::makeRoom(size_t Size) {
  bool HasFreed = false;
  notify([&](auto &Each) { HasFreed = HasFreed || Each.makeRoom(Size); });
  return HasFreed;
}

bool events::kernelsMayWait() {
  bool MayWait = true;
  notify([&](auto &Each) { MayWait &= Each.kernelsMayWait(); });
  return MayWait;
}

void events::reportPending() {
  notify([](auto &Each) { Each.reportPending(); });
}

void events::kernelsFailed(cudaError_t Error) {
  notify([&](auto &Each) { Each.kernelsFailed(Error); });
}

// In reverse, since the error check assumes that the process is about to end.
void events::signalArrives(const Delivery &Signal) {
  RuntimeScope Scope;
  Checks All;
  forEachCheckReversed(All, [&](auto &Each) { Each.signalArrives(Signal); });
}

void events::processEnds() {
  notify([](auto &Each) { Each.processEnds(); });
}

} // namespace cucheck

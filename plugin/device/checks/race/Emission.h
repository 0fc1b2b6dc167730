// Turns the placeholders of the race check into calls of the runtime, and has
// each barrier and each warp sync advance the thread's clock.

#ifndef CUCHECK_DEVICE_CHECKS_RACE_EMISSION_H
#define CUCHECK_DEVICE_CHECKS_RACE_EMISSION_H

#include "device/checks/shadow/FunctionShadow.h"

namespace cucheck {

void emitRaceChecks(FunctionShadow &State);

} // namespace cucheck

#endif

// Turns the placeholders of the init check into code. New memory is filled with
// a pattern, so only a load that finds the pattern has to consult the shadow.
// Neighbouring loads share one branch:
//
//   %hit = (%x is like the pattern) | (%y is like the pattern)
//   if (%hit) __cucheck_init_loads(...)

#ifndef CUCHECK_DEVICE_CHECKS_INIT_EMISSION_H
#define CUCHECK_DEVICE_CHECKS_INIT_EMISSION_H

#include "device/checks/shadow/FunctionShadow.h"

namespace cucheck {

void emitInitChecks(FunctionShadow &State);

} // namespace cucheck

#endif

// Turns the notes of the init check into code. The loads of a stretch of code
// are compared with the pattern, and share one branch to the precise check:
//
//   %hit = (%x is like the pattern) | (%y is like the pattern)
//   if (%hit) __cucheck_init_loads(...)

#ifndef CUCHECK_DEVICE_SHADOW_INITCHECKS_H
#define CUCHECK_DEVICE_SHADOW_INITCHECKS_H

#include "device/shadow/Frame.h"

namespace cucheck {

void emitInitChecks(ShadowFrame &Frame, Authors &Who);

} // namespace cucheck

#endif

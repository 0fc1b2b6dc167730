// Turns the notes of the race check into code, and has each barrier and each
// meeting of lanes advance the thread's clock.

#ifndef CUCHECK_DEVICE_SHADOW_RACECHECKS_H
#define CUCHECK_DEVICE_SHADOW_RACECHECKS_H

#include "device/shadow/Frame.h"

namespace cucheck {

/// \p Syncs are the function's own instructions that synchronise, or that call
/// elsewhere.
void emitRaceChecks(ShadowFrame &Frame,
                    llvm::ArrayRef<llvm::Instruction *> Syncs);

} // namespace cucheck

#endif

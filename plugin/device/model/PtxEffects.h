// The parts of effectsOf. Nothing else needs them.

#ifndef CUCHECK_DEVICE_MODEL_PTXEFFECTS_H
#define CUCHECK_DEVICE_MODEL_PTXEFFECTS_H

#include "device/model/Effects.h"
#include "ptx/Parser.h"

namespace cucheck {

/// Adds what follows from the opcode and the modifiers of \p S. With
/// \p IsOpaque, \p S touches memory at an address that is not known.
void addOpcodeEffects(const ptx::Statement &S, bool IsOpaque, Effects &Found);

/// The callers recognise the forms that are Sync::Block and Sync::MaskedWarp.
Sync syncOf(const ptx::Statement &S);

/// For a shuffle, a vote, a match or a sync of a warp.
WarpOperation warpOperationOf(const ptx::Statement &S);

/// Whether \p S passes bits on, or stores them, without computing with them.
bool movesOperands(const ptx::Statement &S);

Effects effectsOfAssembly(const llvm::CallBase &Call);
Effects effectsOfIntrinsic(const llvm::CallBase &Call);

} // namespace cucheck

#endif

// The slow paths of the checks are calls. ptxas gives a kernel with
// calls up to three times the registers that it needs to run well, and so few
// blocks then fit a multiprocessor that they cannot hide the memory's latency.

#ifndef CUCHECK_DEVICE_CORE_OCCUPANCY_H
#define CUCHECK_DEVICE_CORE_OCCUPANCY_H

#include "llvm/IR/Function.h"

#include <optional>

namespace cucheck {

/// Says that a check keeps \p Words of state throughout \p Kernel, which are
/// not yet among its values. Copies keep the mark.
void holdRegisters(llvm::Function &Kernel, unsigned Words);

/// How many registers an instrumented kernel should be held to. Nothing if it
/// has no slow path that costs any, or holds too many values.
std::optional<unsigned> registersToRunWell(llvm::Function &Kernel);

} // namespace cucheck

#endif

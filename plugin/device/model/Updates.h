// Finds the plain reads that are part of an atomic update.

#ifndef CUCHECK_DEVICE_MODEL_UPDATES_H
#define CUCHECK_DEVICE_MODEL_UPDATES_H

#include "device/model/Accesses.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Dominators.h"

namespace cucheck {

/// Both the reads and the atomic operations of two idioms, in which a stale
/// value does no harm, and which are no locks:
///
///   old = *p; do ... while (old != atomicCAS(p, old, f(old)));
///   if (v > *p) atomicMax(p, v);
llvm::SmallPtrSet<llvm::Instruction *, 4>
findCompoundUpdates(llvm::ArrayRef<Access> Accesses,
                    const llvm::DominatorTree &Dominators);

} // namespace cucheck

#endif

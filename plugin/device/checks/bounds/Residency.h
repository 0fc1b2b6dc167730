// Keeps the registers that checks cost from changing which launches fit.
//
// A kernel's clones may use as many registers as they like. Where one does not
// fit a launch, the runtime launches the kernel itself, which is therefore held
// to no more than the unchecked kernel can have needed.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_RESIDENCY_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_RESIDENCY_H

#include "common/SourceFacts.h"

#include "llvm/IR/Function.h"

namespace cucheck {

/// Whether \p F itself, before it has its checks, may wait for another block,
/// another kernel or the host: in a grid sync, or by polling global memory.
bool waitsForOtherBlocks(llvm::Function &F, const SourceFacts &Facts);

/// Whether \p F, before it has its checks, does so little that it is sure to
/// need few registers.
bool isTiny(const llvm::Function &F);

/// With separate compilation, a callee may have no more registers than its
/// kernel. A tight launch bound becomes a number of registers, to which the
/// driver holds the file's functions. One that another file's function could
/// exceed is raised.
void prepareForLinking(llvm::Function &Version, const SourceFacts &Facts);

/// Holds a kernel or a clone to the registers with which a multiprocessor runs
/// all the threads that it can, unless it has a limit of its own.
void limitToFullOccupancy(llvm::Function &Version, const SourceFacts &Facts);

/// Lets \p Kernel take the largest block that it can unchecked. If it \p Waits,
/// as many of its blocks must also be able to run at once.
void limitRegisters(llvm::Function &Kernel, bool Waits,
                    const SourceFacts &Facts);

} // namespace cucheck

#endif

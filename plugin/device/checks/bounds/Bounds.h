// The steps of the bounds check that come after the optimiser, in their order.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_BOUNDS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_BOUNDS_H

#include "common/SourceFacts.h"
#include "device/checks/bounds/CheckedAccess.h"
#include "device/checks/bounds/Provenance.h"
#include "device/checks/bounds/proof/Prover.h"

namespace cucheck {

//===-- Escapes.cpp -------------------------------------------------------===//

/// The uses at which a pointer, or an address as an integer, may have an offset
/// and goes where its bounds do not follow. Call it before checks are added.
llvm::SmallVector<llvm::Use *> findEscapingUses(llvm::Function &F,
                                                const BoundsContext &Context);

void recordEscapes(llvm::ArrayRef<llvm::Use *> Uses, Provenance &Pointers,
                   DeviceRuntime &Runtime);

//===-- Placement.cpp -----------------------------------------------------===//

/// The checks of \p F's accesses and of its BoundsPlaceholders, with their
/// bounds.
llvm::SmallVector<CheckedAccess, 0> findChecks(llvm::Function &F,
                                               Provenance &Pointers,
                                               BoundsContext &Context,
                                               Coverage &Count);

/// The abi::Descriptor of \p C. The optimiser may have merged the accesses of
/// several branches into that one. With \p MayChoose, the result is then the
/// descriptor of the branch that the thread took.
llvm::Value *emitSite(const CheckedAccess &C, bool MayChoose,
                      BoundsContext &Context);

/// Routes the calls of malloc and free through the runtime.
void redirectHeapCalls(llvm::Function &F, const Caller &From,
                       BoundsContext &Context);

//===-- Tails.cpp ---------------------------------------------------------===//

/// Has the fast clone \p F do tail tracking for the slots for which that is
/// cheap, and marks those.
void watchTails(llvm::Function &F, llvm::ArrayRef<CheckedAccess> Checks,
                Provenance &Pointers, llvm::FunctionAnalysisManager &Analyses,
                DeviceRuntime &Runtime);

//===-- Instrumenter.cpp --------------------------------------------------===//

/// With more checks, a slow-path copy of each access takes too long to
/// assemble.
constexpr size_t MaxCopiedChecks = 400;

struct CheckedFunction {
  llvm::Function *F = nullptr;
  /// The instruction that stands for the launch number.
  llvm::Value *Launch = nullptr;
  llvm::SmallVector<Slot, 0> Slots;
  /// Some checks have bounds that the host can confirm at a launch.
  bool HasCertainChecks = false;
  /// How many checks the launch's proof does not cover.
  size_t NumUnproved = 0;
  /// As abi::KernelInfo has it.
  bool IsLean = false;
};

CheckedFunction instrumentFunction(llvm::Function &F, BoundsContext &Context);

/// \p Copy is what the kernel \p General was before it got its checks. It gets
/// only those that the launch's proof leaves, and they end the kernel where
/// their bounds are certain. It is then fit only to become the fast clone.
CheckedFunction instrumentFastCopy(llvm::Function &Copy,
                                   const CheckedFunction &General,
                                   BoundsContext &Context);

//===-- Residency.cpp -----------------------------------------------------===//

/// Whether \p F itself, before it has its checks, may wait for another block,
/// another kernel or the host: in a grid sync, or by polling global memory.
bool waitsForOtherBlocks(llvm::Function &F, const SourceFacts &Facts);

/// With separate compilation, a callee may have no more registers than its
/// kernel. A tight launch bound becomes a number of registers, to which the
/// driver holds the file's functions. One that another file's function could
/// exceed is raised.
void prepareForLinking(llvm::Function &Version, const SourceFacts &Facts);

/// Trades the registers of clones for occupancy.
void limitClones(llvm::Module &M, const SourceFacts &Facts);

/// Lets \p Kernel take the largest block that it can unchecked. If it \p Waits,
/// as many of its blocks must also be able to run at once.
void limitRegisters(llvm::Function &Kernel, bool Waits,
                    const SourceFacts &Facts);

//===-- Clones.cpp --------------------------------------------------------===//

/// Whether a fast clone would differ from \p Kernel, and be worth assembling.
bool deservesFastClone(const CheckedFunction &Kernel, const SourceFacts &Facts);

/// Adds the clones and the description of \p Kernel, once all functions have
/// their checks. \p Fast is from instrumentFastCopy, or empty; its function is
/// erased. \p Waits says whether the kernel may wait for another block.
void publishKernel(const CheckedFunction &Kernel, const CheckedFunction &Fast,
                   const Proof &Obligations, bool Waits, const Coverage &Count,
                   const SourceFacts &Facts);

} // namespace cucheck

#endif

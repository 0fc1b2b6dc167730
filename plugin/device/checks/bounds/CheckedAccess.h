// An access together with what it is checked against.

#ifndef CUCHECK_DEVICE_CHECKS_BOUNDS_CHECKEDACCESS_H
#define CUCHECK_DEVICE_CHECKS_BOUNDS_CHECKEDACCESS_H

#include "device/checks/bounds/Provenance.h"
#include "device/checks/bounds/proof/Prover.h"
#include "device/model/Accesses.h"

#include "llvm/Analysis/ScalarEvolution.h"

namespace cucheck {

/// One that comes from a BoundsPlaceholder is relative: its Pointer is an i64,
/// the offset in an object that starts at 0.
struct CheckedAccess : Access {
  Bounds Object;
  /// Pointer is Base plus Offset bytes.
  llvm::Value *Base = nullptr;
  const llvm::SCEV *Offset = nullptr;
  /// The access's abi::Descriptor. For batched guards it is a constant.
  llvm::Value *Site = nullptr;
  /// Whether failing the test is known to be the end of the kernel.
  bool IsFatal = false;

  Proved Verdict = Proved::No;

  bool isRelative() const { return Pointer->getType()->isIntegerTy(); }
  /// All that the test and the report are made from.
  std::array<llvm::Value *, 6> values() const {
    return {Pointer, Size, Object.Lo, Object.Length, Object.Origin, Site};
  }
  /// 0 if it is not a constant.
  uint64_t constantSize() const;
};

/// Fills in Base and Offset.
void decompose(CheckedAccess &C, llvm::ScalarEvolution &Evolution);

/// Whether \p C is in bounds and aligned whatever the program's input.
bool isProvedSafe(const CheckedAccess &C, llvm::ScalarEvolution &Evolution);

/// The pointer whose alignment has to be tested for \p C; null if \p C is
/// always aligned.
llvm::Value *alignmentWitness(const CheckedAccess &C,
                              llvm::ScalarEvolution &Evolution);

/// The distance in bytes from the start of \p Object to \p Pointer.
llvm::Value *emitOffset(llvm::IRBuilder<> &B, llvm::Value *Pointer,
                        const Bounds &Object);

} // namespace cucheck

#endif

// An access together with what it is checked against.

#ifndef CUCHECK_DEVICE_CHECKS_H
#define CUCHECK_DEVICE_CHECKS_H

#include "device/Accesses.h"
#include "device/Provenance.h"

#include "llvm/Analysis/ScalarEvolution.h"

namespace cucheck {

/// For a marker, Pointer is an i64: the offset in an object that starts at 0.
struct Check : Access {
  Bounds Object;
  /// Pointer is Base plus Offset bytes.
  llvm::Value *Base = nullptr;
  const llvm::SCEV *Offset = nullptr;
  /// The access's abi::Descriptor. For listed guards it is a constant.
  llvm::Value *Site = nullptr;
  /// Whether failing the test is known to be the end of the kernel.
  bool IsFatal = false;

  Proved Verdict = Proved::No;

  bool isMarker() const { return Pointer->getType()->isIntegerTy(); }
  /// All that the test and the report are made from.
  std::array<llvm::Value *, 6> values() const {
    return {Pointer, Size, Object.Lo, Object.Length, Object.Origin, Site};
  }
  /// 0 if it is not a constant.
  uint64_t constantSize() const;
};

/// Fills in Base and Offset.
void decompose(Check &C, llvm::ScalarEvolution &Evolution);

/// Whether \p C is in bounds and aligned whatever the program's input.
bool isProvedSafe(const Check &C, llvm::ScalarEvolution &Evolution);

/// The pointer that must be aligned as the access is, or null if that is sure.
llvm::Value *alignmentWitness(const Check &C, llvm::ScalarEvolution &Evolution);

/// The distance from the start of the object to \p Pointer. For a variable it
/// is found without taking the address, which would force it into memory.
llvm::Value *emitOffset(llvm::IRBuilder<> &B, llvm::Value *Pointer,
                        const Bounds &Object);

} // namespace cucheck

#endif

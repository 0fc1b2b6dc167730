// Proves that each thread of a launch keeps to its own bytes of an object,
// which then needs no cells.
//
//   out[y * width + x] = ...;     under  x < width
//
// The offset is read as a number whose digits are the thread's indices and the
// counters of its loops. If each digit's weight is at least what all the lower
// ones can add up to, two threads never have the same offset. That depends on
// the launch's shape and arguments, so the kernel tests it at its start.

#ifndef CUCHECK_DEVICE_CHECKS_GLOBAL_OWNERSHIP_H
#define CUCHECK_DEVICE_CHECKS_GLOBAL_OWNERSHIP_H

#include "device/checks/global/Offsets.h"
#include "device/model/ShadowPlaceholders.h"

namespace cucheck {

/// Added to the flags of a GlobalAccess placeholder that a proof covers.
constexpr uint8_t IsOwned = 1 << 7;

/// The proofs of one kernel. They hold no IR, and so outlast the optimiser.
class Ownership {
public:
  /// Call it before the optimiser runs. It marks the accesses that it covers.
  void prove(llvm::Function &Kernel,
             llvm::ArrayRef<ShadowPlaceholder> Accesses);

  /// An i1: whether the proof for \p Root holds. Null if there is none. \p B is
  /// at the start of the kernel or of a copy of it.
  llvm::Value *emitHolds(llvm::IRBuilder<> &B, llvm::Value *Root) const;

  /// What several accesses of an object have in common.
  struct Pattern {
    Offset At;
    /// They lie within the Width bytes from At on.
    int64_t Width;
    std::vector<Limit> Limits;
  };

private:
  Uniforms Values;
  /// By the number of a parameter, and the offset within it.
  std::map<std::pair<unsigned, uint64_t>, Pattern> Patterns;
};

} // namespace cucheck

#endif

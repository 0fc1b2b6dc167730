// Proves that each thread of a launch keeps to its own bytes of an argument's
// object, which then needs no cells. Between two grid syncs with no write to
// the object, a thread may read any of it.

#ifndef CUCHECK_DEVICE_CHECKS_GLOBAL_OWNERSHIP_H
#define CUCHECK_DEVICE_CHECKS_GLOBAL_OWNERSHIP_H

#include "device/checks/shadow/Patterns.h"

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

  /// Whether that proof holds for a typical launch.
  bool isLikely(llvm::Value *Root) const { return proofOf(Root)->IsLikely; }

private:
  struct Proof {
    AccessPattern Pattern;
    bool IsLikely;
  };
  const Proof *proofOf(llvm::Value *Root) const;

  Uniforms Values;
  /// By the number of a parameter, and the offset within it.
  std::map<std::pair<unsigned, uint64_t>, Proof> Proofs;
};

} // namespace cucheck

#endif

// The init and race checks of kernels. They are noted on the code as the user
// wrote it, and emitted after the memory checks.

#ifndef CUCHECK_DEVICE_SHADOW_SHADOWPASS_H
#define CUCHECK_DEVICE_SHADOW_SHADOWPASS_H

#include "device/Context.h"
#include "device/shadow/Frame.h"

namespace cucheck {

inline bool needsShadows(const SourceFacts &Facts) {
  return Facts.CheckInit || Facts.CheckRace;
}

/// Flattens the user's functions, so that values and pointers can be followed
/// through them, and adds the notes. It must come before any optimisation.
void noteAccesses(llvm::Module &M, const SourceFacts &Facts, Analyses &Passes,
                  const Exemptions &Exempt, bool Optimized);

class ShadowChecks {
public:
  /// Make it before any check is added to \p M.
  ShadowChecks(llvm::Module &M, DeviceContext &Context);

  /// \p F is \p Original or a copy of it, and has its memory checks.
  void emit(llvm::Function &F, const llvm::Function &Original,
            llvm::Value *Launch);

  /// Call it before the runtime of the memory checks is linked.
  void finish();

private:
  llvm::Module &M;
  DeviceContext &Context;
  DeviceRuntime Runtime;
  Authors Who;
  llvm::DenseMap<const llvm::Function *, ShadowPlan> Plans;
  SiteNumbers Sites;
};

} // namespace cucheck

#endif

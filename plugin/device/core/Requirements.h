// Serves the checks that need no state: a condition has to hold where the
// source has it, and a fixed text says what is wrong if it does not.
//
//   call void @__cucheck_require(i1 %holds, i32 NUMBER)
// is a placeholder while the optimiser runs, and then becomes
//   if (!%holds) __cucheck_unmet(the site, the finding, the launch)

#ifndef CUCHECK_DEVICE_CORE_REQUIREMENTS_H
#define CUCHECK_DEVICE_CORE_REQUIREMENTS_H

#include "device/core/Check.h"
#include "device/core/Findings.h"

namespace cucheck {

class Requirements : public DeviceCheck {
public:
  explicit Requirements(CheckList &Checks) : Checks(Checks) {}

  /// Whether \p F is worth giving requirements: the user's, or a header's
  /// helper that may be inlined into the user's code. They are dropped again
  /// from code that turns out to be CUB's or Thrust's, from functors that those
  /// may call on padding, and from code that is in the ignore list.
  bool appliesTo(const llvm::Function &F) const;

  /// Call it from DeviceCheck::prepare. The optimiser cannot use undefined
  /// behaviour that comes later to conclude that \p Holds does.
  void require(llvm::IRBuilder<> &B, llvm::Value *Holds,
               const Finding &Otherwise);

  /// During the instrument hook: whether the placeholder \p Call is to become a
  /// test. If not, and that leaves a gap, it is counted.
  bool deservesTest(llvm::Instruction &Call, FunctionVersion &Version,
                    DeviceContext &Context) const;

private:
  bool update(llvm::Function &F, Stage When,
              llvm::FunctionAnalysisManager &) override;
  void analyze(DeviceContext &Context) override;
  void instrument(FunctionVersion &Version, DeviceContext &Context) override;
  void finish(DeviceContext &Context) override;

  CheckList &Checks;
  std::vector<Finding> Findings;
  /// The functions of kernels that synchronise, and those of them that CUB or
  /// Thrust calls.
  llvm::SmallPtrSet<const llvm::Function *, 16> Cooperative, Functors;
};

} // namespace cucheck

#endif

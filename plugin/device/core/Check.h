// The interface between the device passes and a check of kernels. The passes
// call each hook on every check, in the order in which the checks were added.

#ifndef CUCHECK_DEVICE_CORE_CHECK_H
#define CUCHECK_DEVICE_CORE_CHECK_H

#include "device/core/Analyses.h"
#include "device/core/Coverage.h"
#include "device/core/DescriptorPool.h"
#include "device/core/DeviceRuntime.h"
#include "device/core/Exemptions.h"
#include "device/model/Roots.h"

namespace cucheck {

/// What the checks share while they instrument a module.
struct DeviceContext {
  llvm::Module &M;
  const SourceFacts &Facts;
  bool Optimized;
  Analyses &Passes;
  const Exemptions &Exempt;
  DeviceRuntime &Runtime;
  DescriptorPool &Descriptors;
  CoverageMap &Counts;
};

/// The functions that \p M defines, except libdevice's private ones. Those
/// touch only their own tables and out-parameters.
llvm::SmallVector<llvm::Function *> functionsToCheck(llvm::Module &M);

using SlotFilter = llvm::function_ref<bool(const llvm::AllocaInst &)>;

/// The points in LLVM's optimiser at which a check can keep up with a function.
enum class Stage {
  /// Variables are in registers, and no instruction has been combined yet.
  BeforeCombining,
  AfterInlining,
  AfterCombining,
  BeforeUnrolling,
  /// The only stage that unoptimised code has.
  AfterOptimizer,
};

/// A function that is being instrumented.
struct FunctionVersion {
  llvm::Function &F;
  /// F, or the function that F is a copy of.
  const llvm::Function &Original;
  /// The number of the launch that F runs in, or 0; an i32. The check that
  /// makes clones sets it, and so must come first in Checks.def.
  llvm::Value *Launch;
  /// The pointers among a kernel's parameters, in the order of their slots,
  /// each with the call that gives its abi::Bounds. The same check sets them.
  llvm::SmallVector<std::pair<ParameterWord, llvm::CallInst *>, 0> Slots = {};
  /// A check may set this to an uninstrumented copy of Original, which all
  /// checks then instrument as well.
  llvm::Function *Next = nullptr;
};

/// The hooks are listed in the order in which they run.
class DeviceCheck {
public:
  virtual ~DeviceCheck() = default;

  /// Sees the code exactly as clang emits it.
  virtual void prepare(llvm::Module &) {}
  /// Whether markSource needs the user's functions inlined; see Flatten.h.
  virtual bool followsValues() const { return false; }
  /// The local variables of a function are about to move into registers, except
  /// for those that the filter keeps.
  virtual void beforeLifting(llvm::Function &, SlotFilter) {}
  /// They have moved, and the function is not yet inlined anywhere. Returns
  /// whether more of them may now be able to move.
  virtual bool afterLifting(llvm::Function &) { return false; }
  /// Adds placeholders for what the optimiser might remove.
  virtual void markSource(llvm::Module &) {}
  /// Returns whether it changed the function. It must keep the control flow at
  /// AfterCombining and BeforeUnrolling.
  virtual bool update(llvm::Function &, Stage,
                      llvm::FunctionAnalysisManager &) {
    return false;
  }

  /// The optimiser is done. This may still add and replace functions.
  virtual void normalize(DeviceContext &) {}
  /// Sees the final code before any check is added to it.
  virtual void analyze(DeviceContext &) {}
  virtual void instrument(FunctionVersion &, DeviceContext &) {}
  /// All checks have instrumented the function.
  virtual void finishFunction() {}
  /// All functions are instrumented. Adds what the host needs for a kernel.
  virtual void publish(llvm::Function & /*Kernel*/, DeviceContext &) {}
  /// Comes just before the device runtime is linked in.
  virtual void finish(DeviceContext &) {}
};

/// The checks of one module, and what they share from the first pass on.
class CheckList {
public:
  CheckList(const SourceFacts &Facts, llvm::PassBuilder &Builder,
            bool Optimized)
      : Facts(Facts), Optimized(Optimized), Passes(Builder), Exempt(Facts) {}

  /// The check of type \p T, which is added if it is new. Its constructor takes
  /// this list, and may get the checks that it builds on, which then come
  /// first.
  template <typename T> T &get() {
    static const char Key = 0;
    if (!ByType.contains(&Key)) {
      auto New = std::make_unique<T>(*this);
      ByType[&Key] = All.emplace_back(std::move(New)).get();
    }
    return static_cast<T &>(*ByType[&Key]);
  }

  auto begin() const { return llvm::make_pointee_range(All).begin(); }
  auto end() const { return llvm::make_pointee_range(All).end(); }

  const SourceFacts &Facts;
  const bool Optimized;
  Analyses Passes;
  Exemptions Exempt;

private:
  std::vector<std::unique_ptr<DeviceCheck>> All;
  llvm::DenseMap<const void *, DeviceCheck *> ByType;
};

} // namespace cucheck

#endif

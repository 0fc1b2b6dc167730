// The check of global races: two threads of a launch must not access the same
// global bytes unordered, if one of them writes.
//
//   store float %v, ptr %p
// is followed by
//   __cucheck_global_access(the thread's state, %p, 4, ...)
// and so is a load, if the launch writes the object that it reads.

#include "device/checks/Checks.h"
#include "device/checks/global/GlobalRaces.h"
#include "device/checks/shadow/ShadowMemory.h"
#include "device/model/Ordering.h"

#include "cucheck/abi/Shadow.h"

using namespace llvm;

namespace cucheck {

namespace {

class GlobalRaceCheck : public DeviceCheck {
public:
  explicit GlobalRaceCheck(CheckList &Checks)
      : Checks(Checks), Shadow(Checks.get<ShadowMemory>()),
        Runtime(Checks.get<OptionalRuntime>()),
        Assumed(Checks.get<Assumptions>()) {}

  void prepare(Module &M) override { markGridSyncs(M, Checks.Facts); }

  void markSource(Module &M) override {
    for (Function *F : functionsToMark(M)) {
      addGlobalPlaceholders(*F, Checks.Facts, Checks.Exempt);
      if (isKernel(*F) && !Checks.Facts.HasPlainChecks)
        Proofs[F->getName()].prove(
            *F, shadowPlaceholdersOf(*F, ShadowEvent::GlobalAccess,
                                     ShadowEvent::GlobalAccess));
    }
  }

  bool update(Function &F, Stage When, FunctionAnalysisManager &) override {
    if (When != Stage::AfterCombining && When != Stage::AfterOptimizer)
      return false;
    bool IsLibrary = isKernel(F) && isLibraryFunction(F, Checks.Facts);
    bool Changed = false;
    for (const ShadowPlaceholder &N : globalPlaceholdersOf(F)) {
      if (N.What != ShadowEvent::GlobalAccess)
        continue;
      // In a library's kernel, only the user's functor is checked.
      if (Spaces In = spacesOf(N.Pointer);
          !(In.Global || In.Static) ||
          accessesGridBarrier(*N.Call, N.Pointer, Checks.Facts) ||
          (IsLibrary && !isUsersCode(*N.Call, Checks.Facts))) {
        N.erase();
        Changed = true;
      }
    }
    return Changed;
  }

  void analyze(DeviceContext &Context) override {
    Plans = planGlobalRaces(
        Context, [&](const Function &F) -> auto & { return Shadow.planOf(F); });
    for (auto &[F, Plan] : Plans) {
      Plan.Assumed = &Assumed;
      if (auto Found = Proofs.find(F->getName()); Found != Proofs.end())
        Plan.Proofs = &Found->second;
    }
    FunctionSites.emplace(Context.M);
  }

  void instrument(FunctionVersion &Version, DeviceContext &Context) override {
    Function &F = Version.F;
    if (const GlobalPlan &Plan = Plans[&Version.Original]; Plan.IsChecked) {
      SiteTable &Sites =
          isKernel(F) ? KernelSites.try_emplace(&Version.Original, Context.M)
                            .first->second
                      : *FunctionSites;
      std::string Writes = emitGlobalChecks(Shadow.current(), Version, Plan,
                                            Runtime, Sites, *FunctionSites);
      if (isKernel(F) && &F == &Version.Original)
        defineKernelInfo(F, abi::conflicts::WritesSuffix, Writes,
                         Align(alignof(abi::conflicts::KernelWrites)),
                         /*HostWrites=*/false);
    }
    for (const ShadowPlaceholder &N : globalPlaceholdersOf(F))
      N.erase();
  }

  void finish(DeviceContext &Context) override {
    for (auto &[Kernel, Sites] : KernelSites)
      Sites.finish(Plans[Kernel].SharesState ? FunctionSites->address()
                                             : nullptr,
                   Context);
    FunctionSites->finish(nullptr, Context);
  }

private:
  CheckList &Checks;
  ShadowMemory &Shadow;
  OptionalRuntime &Runtime;
  Assumptions &Assumed;
  /// By the kernel's name, which outlasts the optimiser.
  StringMap<Ownership> Proofs;
  DenseMap<const Function *, GlobalPlan> Plans;
  MapVector<const Function *, SiteTable> KernelSites;
  std::optional<SiteTable> FunctionSites;
};

} // namespace

void addGlobalRaceCheck(CheckList &Checks) { Checks.get<GlobalRaceCheck>(); }

} // namespace cucheck

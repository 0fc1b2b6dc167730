// The init check: a value that nothing has written must not be computed with.
// Placement.h marks the loads, uses and stores before optimisation, and
// Emission.h turns those placeholders into checks after it.

#include "cucheck/abi/Shadow.h"
#include "device/checks/Checks.h"
#include "device/checks/init/Emission.h"
#include "device/checks/init/Placement.h"
#include "device/checks/shadow/ShadowMemory.h"
#include "device/model/Accesses.h"
#include "device/model/BoundsPlaceholders.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral UpdateMark = "cucheck.update";

/// The placeholder of an atomic update comes before the update, but its check
/// must come after the bounds check. So while that is added, the placeholder
/// becomes metadata on the update.
static void attachUpdates(Function &F) {
  for (const ShadowPlaceholder &P : shadowPlaceholdersOf(F)) {
    if (P.What != ShadowEvent::Update)
      continue;
    Instruction *Next = P.Call->getNextNode();
    while (Next && (!Next->mayHaveSideEffects() || isBoundsPlaceholder(*Next)))
      Next = Next->getNextNode();
    if (Effects Does = Next ? effectsOf(*Next) : Effects();
        Does.Accesses.size() == 1 && Does.Accesses.front().Flags == Updates) {
      Next->setMetadata(UpdateMark, MDNode::get(F.getContext(), {}));
      P.erase();
    }
  }
}

static void detachUpdates(Function &F) {
  for (const Access &A : findAccesses(F).Known)
    if (A.I->getMetadata(UpdateMark)) {
      IRBuilder<> B(A.I);
      ShadowPlaceholder{ShadowEvent::Update,
                        B.CreateZExt(A.Size, B.getInt64Ty()), A.Pointer}
          .emit(B);
      A.I->setMetadata(UpdateMark, nullptr);
    }
}

namespace {

class InitCheck : public DeviceCheck {
public:
  explicit InitCheck(CheckList &Checks)
      : Checks(Checks), Shadow(Checks.get<ShadowMemory>()) {
    Shadow.track(abi::shadow::TracksWrites);
  }

  void markSource(Module &M) override {
    for (Function *F : functionsToMark(M))
      addInitPlaceholders(*F, Checks.Facts, Checks.Exempt);
  }

  void analyze(DeviceContext &Context) override {
    for_each(Context.M, attachUpdates);
  }

  void instrument(FunctionVersion &Version, DeviceContext &) override {
    detachUpdates(Version.F);
    emitInitChecks(Shadow.current());
  }

private:
  CheckList &Checks;
  ShadowMemory &Shadow;
};

} // namespace

void addInitCheck(CheckList &Checks) { Checks.get<InitCheck>(); }

} // namespace cucheck

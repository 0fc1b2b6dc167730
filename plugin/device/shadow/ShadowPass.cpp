#include "device/shadow/ShadowPass.h"

#include "cucheck/abi/Shadow.h"
#include "device/Flatten.h"
#include "device/early/EarlyChecks.h"
#include "device/shadow/InitChecks.h"
#include "device/shadow/InitNotes.h"
#include "device/shadow/Phases.h"
#include "device/shadow/RaceChecks.h"
#include "device/shadow/RaceNotes.h"
#include "device/shadow/Syncs.h"
#include "device/shadow/Unrolling.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck {

/// CUDA's maths library touches only its own tables and out-parameters.
static bool isMaths(const Function &F) {
  return F.getName().starts_with("__nv_") ||
         F.getName().starts_with("__internal_");
}

void noteAccesses(Module &M, const SourceFacts &Facts, Analyses &Passes,
                  const Exemptions &Exempt, bool Optimized) {
  Authors Who(Facts);
  auto Suits = [&](const Function &F) {
    if (isMaths(F))
      return F.getName().starts_with("__nv_") &&
             containsPointer(F.getFunctionType());
    // An unoptimised build has every function marked as noinline.
    return !Optimized || Who.of(F) != Author::Algorithm;
  };
  flatten(M, Facts, Passes,
          {Suits,
           [&](const Function &Callee) {
             return Suits(Callee) &&
                    !(Optimized && Callee.hasFnAttribute(Attribute::NoInline));
           },
           /*IsForDebugger=*/!Optimized});

  SmallVector<Function *> Noted;
  for (Function &F : M) {
    if (F.isDeclaration() || isMaths(F))
      continue;
    Noted.push_back(&F);
    EliminateUnreachableBlocks(F);
    // What was left alone has its pointers in stack slots yet.
    if (!Suits(F)) {
      markAccesses(F, Facts, Passes);
      liftSlots(F, Passes, [](const AllocaInst &) { return false; });
    }
    if (Optimized && Who.of(F) != Author::Algorithm)
      dropUnrollingOfTiles(F);
    splitCopies(F, Who);
    if (Facts.CheckInit)
      addInitNotes(F, Who, Exempt);
  }
  if (!Facts.CheckRace)
    return;
  // The race notes compute with values, and that is no use of the user's.
  uint64_t Unit = sharedWriteUnit(M);
  for (Function *F : Noted)
    addRaceNotes(*F, Who, Exempt, UsedBytes(!Facts.IsRelocatable), Unit);
}

ShadowChecks::ShadowChecks(Module &M, DeviceContext &Context)
    : M(M), Context(Context), Runtime(M, DeviceRuntime::Shadow),
      Who(Context.Facts), Plans(planShadows(M, Context.Facts, Who)), Sites(M) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    attachUpdates(F);
    uint32_t Flags = Plans[&F].Flags;
    if (isKernel(F) && Flags & abi::shadow::TracksRaces &&
        !(Flags & abi::shadow::ListsThreads))
      separatePhases(F);
  }
}

void ShadowChecks::emit(Function &F, const Function &Original, Value *Launch) {
  ShadowFrame Frame{F,       Plans[&Original],    Context.Facts,
                    Runtime, Context.Descriptors, Sites,
                    Launch};
  SmallVector<Instruction *> Syncs;
  for (Instruction &I : instructions(F))
    if (syncOf(I) != Sync::None || callsElsewhere(I, Context.Facts))
      Syncs.push_back(&I);
  Frame.start();
  detachUpdates(F);
  emitInitChecks(Frame, Who);
  emitRaceChecks(Frame, Syncs);
  Frame.finish();
}

void ShadowChecks::finish() {
  Sites.finish(Context.Descriptors);
  if (Context.Facts.CheckInit && any_of(M, isKernel))
    Runtime.offer(abi::shadow::RangeKernel);
  Runtime.link(Context.Optimized, Context.Facts.IsRelocatable);
}

} // namespace cucheck

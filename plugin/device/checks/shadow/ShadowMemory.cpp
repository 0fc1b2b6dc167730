#include "device/checks/shadow/ShadowMemory.h"

#include "cucheck/abi/Shadow.h"
#include "device/checks/shadow/Simplification.h"
#include "device/model/Effects.h"

using namespace llvm;

namespace cucheck {

SmallVector<Function *> functionsToMark(Module &M) {
  SmallVector<Function *> Functions;
  for (Function &F : M)
    if (!F.isDeclaration() && !isLibdeviceEntry(F) && !isLibdevicePrivate(F))
      Functions.push_back(&F);
  return Functions;
}

void ShadowMemory::markSource(Module &M) {
  for (Function *F : functionsToMark(M)) {
    if (isKernel(*F) && !isLibraryFunction(*F, Checks.Facts))
      turnExitsIntoReturns(*F);
    if (Checks.Optimized && authorOf(*F, Checks.Facts) != Author::Algorithm)
      dropUnrollingOfTiles(*F);
    splitCopies(*F, Checks.Facts);
  }
}

bool ShadowMemory::update(Function &F, Stage When, FunctionAnalysisManager &) {
  return When == Stage::AfterCombining && removeLocalPlaceholders(F);
}

void ShadowMemory::analyze(DeviceContext &Context) {
  Runtime = std::make_unique<DeviceRuntime>(Context.M, shadowRuntimeBitcode());
  Plans = planShadows(Context, Tracked);
  Sites = std::make_unique<SiteNumbers>(Context.M);
}

void ShadowMemory::instrument(FunctionVersion &Version,
                              DeviceContext &Context) {
  Current = std::make_unique<FunctionShadow>(
      FunctionShadow{Version.F, Plans[&Version.Original], Context.Facts,
                     *Runtime, Context.Descriptors, *Sites, Version.Launch});
  for (Instruction &I : instructions(Version.F))
    if (syncOf(I) != Sync::None || callsElsewhere(I, Context.Facts))
      Current->Syncs.push_back(&I);
  Current->start();
}

void ShadowMemory::finish(DeviceContext &Context) {
  // A large kernel would spill all that it holds around each indirect call.
  constexpr unsigned MaxCallerSize = 1500;
  Sites->finish(Context.Descriptors);
  if (Tracked & abi::shadow::TracksWrites && any_of(Context.M, isKernel))
    Runtime->addKernel(abi::shadow::RangeKernel);
  Runtime->link(Context.Optimized);
  if (Context.Optimized && !Context.Facts.IsRelocatable)
    Runtime->callThroughPointers({}, MaxCallerSize);
}

} // namespace cucheck

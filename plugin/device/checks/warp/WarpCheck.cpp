// The check of warp masks: the mask of a warp function must name its caller,
// and the lanes that it names must come or have exited.
//
//   call i32 @llvm.nvvm.shfl.sync.down.i32(i32 %mask, ...)
// gains, before it,
//   if (some lane of %mask is not here) __cucheck_warp_meet(%mask, ...)

#include "cucheck/abi/Conflicts.h"
#include "device/checks/Checks.h"
#include "device/checks/shadow/ShadowMemory.h"
#include "device/checks/warp/Warp.h"
#include "device/core/Debug.h"
#include "device/core/Findings.h"
#include "device/model/CallSummary.h"
#include "device/model/Shuffles.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

#define DEBUG_TYPE "warp"

using namespace llvm;

namespace cucheck {

STATISTIC(NumWarpFunctions, "Warp functions whose masks are checked");

static constexpr const char *MaskHint =
    "all lanes of the mask must call the same function with the same mask; "
    "move "
    "the call out of the branch, or get the mask from __ballot_sync before it";
static constexpr Finding LeavesOutCaller = {
    "warp-mask", "the mask {0x} leaves out lane {1u}, which makes this call",
    "each lane that calls a warp function must have its own bit in the mask"};
static constexpr Finding WaitsAtBarrier = {
    "warp-mask",
    "the mask {0x} names lane {1u}, which waits at a barrier instead", MaskHint,
    "that lane waits here"};
static constexpr Finding WaitsElsewhere = {
    "warp-mask",
    "the mask {0x} names lane {1u}, which waits in another warp function or "
    "with another mask ({2x})",
    MaskHint, "that lane waits here"};
static constexpr Finding GoesPast = {
    "warp-mask",
    "the mask {0x} names lane {1u}, which skips this call and goes on working",
    MaskHint};

static bool hasMask(const Instruction &I) {
  return isPtx(I) && syncOf(I) != Sync::None && effectsOf(I).LaneMask;
}

namespace {

class WarpCheck : public DeviceCheck {
public:
  explicit WarpCheck(CheckList &Checks)
      : Checks(Checks), Shadow(Checks.get<ShadowMemory>()),
        Runtime(Checks.get<OptionalRuntime>()) {}

  void analyze(DeviceContext &Context) override {
    SmallVector<Function *> Functions = functionsToCheck(Context.M);
    SmallPtrSet<Function *, 8> Having;
    for (Function *F : Functions) {
      SmallVector<Instruction *> Operations;
      for (Instruction &I : instructions(F))
        if (hasMask(I) && isChecked(I))
          Operations.push_back(&I);
      markBypasses(Operations);
      if (!Operations.empty())
        Having.insert(F);
    }
    // Lanes meet only if all of them check, wherever in the kernel they are.
    for (Function *F : Functions)
      if (CallSummary Calls = summarizeCalls(*F); any_of(
              Calls.Functions, [&](Function *G) { return Having.contains(G); }))
        Meeting.insert_range(Calls.Functions);
    if (!Meeting.empty())
      OptionalRuntime::requestTables(Context.M);
  }

  void instrument(FunctionVersion &Version, DeviceContext &Context) override {
    if (!Meeting.contains(&Version.Original))
      return;
    FunctionShadow &State = Shadow.current();
    IRBuilder<> B(State.start());
    Alive = State.reserve(sizeof(uint32_t));
    B.CreateStore(Runtime.call(B, "warp_lanes", {}), Alive);
    DenseMap<Instruction *, Value *> Passing;
    for (const ShadowPlaceholder &N : shadowPlaceholdersOf(
             Version.F, ShadowEvent::Fork, ShadowEvent::Bypass)) {
      B.SetInsertPoint(N.Call);
      Instruction *Next = N.Call;
      while (N.What == ShadowEvent::Bypass && Next && !hasMask(*Next))
        Next = Next->getNextNode();
      if (N.What == ShadowEvent::Bypass)
        Passing[Next] = N.Call->getArgOperand(0);
      N.erase(N.What == ShadowEvent::Fork
                  ? B.CreateIntrinsic(Intrinsic::nvvm_activemask, {})
                  : nullptr);
    }
    PresentLanes Shuffles;
    for (Instruction *I : State.Syncs) {
      if (!hasMask(*I) && syncOf(*I) != Sync::Block)
        continue;
      Value *Present = meet(*I, Passing.lookup(I), Version, Context);
      if (isMaskedShuffle(*I) && isChecked(*I))
        Shuffles[I] = Present;
    }
    checkAbsentValues(Shuffles, Version, Context, Runtime);
  }

private:
  bool isChecked(const Instruction &I) const {
    return authorOf(I, Checks.Facts) != Author::Algorithm &&
           !Checks.Exempt.cover(I);
  }

  /// Returns the lanes that take part in \p I.
  Value *meet(Instruction &I, Value *Passing, FunctionVersion &Version,
              DeviceContext &Context) {
    Effects Does = effectsOf(I);
    NumWarpFunctions += Does.LaneMask != nullptr;
    LLVM_DEBUG(dbgs() << Version.F.getName() << ":" << I << '\n');
    IRBuilder<> B(&I);
    Value *Mask = Does.LaneMask ? defined(B, Does.LaneMask) : B.getInt32(~0U);
    Value *Known = B.CreateLoad(B.getInt32Ty(), Alive);
    Value *Expected = B.CreateAnd(Mask, Known);
    Value *IsSplit = B.CreateIsNotNull(B.CreateAnd(
        Expected,
        B.CreateNot(B.CreateIntrinsic(Intrinsic::nvvm_activemask, {}))));
    if (Mask != B.getInt32(~0U) && isChecked(I))
      IsSplit = B.CreateOr(
          IsSplit,
          B.CreateNot(emitHasLane(
              B, Mask,
              B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}))));
    BasicBlock *Whole = I.getParent();
    branchRarely(B, IsSplit);

    DescriptorPool &Descriptors = Context.Descriptors;
    if (!Findings)
      Findings = Descriptors.addRecords<abi::conflicts::WarpFindings>(
          {{LeavesOutCaller.offsetIn(Descriptors),
            WaitsAtBarrier.offsetIn(Descriptors),
            WaitsElsewhere.offsetIn(Descriptors),
            GoesPast.offsetIn(Descriptors)}});
    static_assert(static_cast<uint32_t>(WarpOperation::None) ==
                  abi::conflicts::BlockBarrier);
    Value *Came = Runtime.call(
        B, "warp_meet",
        {Mask, B.getInt32(static_cast<uint32_t>(Does.InWarp)),
         Passing ? Passing : B.getInt32(0), Descriptors.at(0),
         B.getInt32(Descriptors.offsetOf(Descriptors.access(I, 0))),
         B.getInt32(Findings), Version.Launch});
    // All live lanes must learn of an exit at once, or they would disagree on
    // whether to meet. In a function, they may be in different calls.
    if (isKernel(Version.F))
      B.CreateStore(
          B.CreateSelect(B.CreateICmpEQ(Expected, Known), Came, Known), Alive);
    BasicBlock *Split = B.GetInsertBlock();
    B.SetInsertPoint(I.getParent()->begin());
    PHINode *Present = B.CreatePHI(B.getInt32Ty(), 2);
    Present->addIncoming(Expected, Whole);
    Present->addIncoming(Came, Split);
    return Present;
  }

  CheckList &Checks;
  ShadowMemory &Shadow;
  OptionalRuntime &Runtime;
  SmallPtrSet<const Function *, 8> Meeting;
  /// The offset of the module's WarpFindings, or 0.
  uint32_t Findings = 0;
  /// In the function at hand: the lanes that are not known to be gone.
  AllocaInst *Alive = nullptr;
};

} // namespace

void addWarpCheck(CheckList &Checks) { Checks.get<WarpCheck>(); }

} // namespace cucheck

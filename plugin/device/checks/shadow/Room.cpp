#include "device/checks/shadow/Room.h"

#include "cucheck/abi/Kernels.h"
#include "cucheck/abi/Shadow.h"
#include "device/model/CallSummary.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace cucheck::abi::shadow;

namespace cucheck {

uint32_t roomCapacity(const ShadowPlan &Plan) {
  // A launch with more dynamic shared memory takes its state from the pool.
  uint32_t Dynamic =
      Plan.Flags & TracksRaces ? 1024 << Plan.cellShift() : 8 << 10;
  return Plan.StaticBytes + (Plan.hasDynamicShared() ? Dynamic : 0);
}

static uint64_t roomBytes(const ShadowPlan &Plan) {
  // The variables that follow keep any alignment that they have by chance.
  constexpr uint64_t Unit = 1024;
  uint64_t Bytes = roomCapacity(Plan);
  return alignTo(BlockHeadBytes +
                     (Plan.Flags & TracksWrites ? markBytes(Bytes) : 0) +
                     (Plan.Flags & TracksRaces
                          ? CellPairBytes * ((Bytes + 3) >> Plan.cellShift())
                          : 0),
                 Unit);
}

/// An upper bound, whatever the order of the variables.
static uint64_t staticSharedBytes(Function &Kernel) {
  uint64_t Sum = 0;
  for (GlobalVariable *Global : globalsUsedBy(Kernel))
    if (const DataLayout &Layout = Kernel.getDataLayout();
        Global->getAddressSpace() == SharedSpace)
      Sum += Layout.getTypeAllocSize(Global->getValueType()) +
             Layout.getPreferredAlign(Global).value();
  return Sum;
}

/// With a \p Size of 0, \p F gets no room.
static void provideRoom(Function &F, uint64_t Size) {
  IRBuilder<> B(F.getContext());
  Constant *Room = ConstantPointerNull::get(B.getPtrTy());
  if (Size) {
    Type *T = ArrayType::get(B.getInt8Ty(), Size);
    auto *Variable = new GlobalVariable(
        *F.getParent(), T, /*isConstant=*/false, GlobalValue::InternalLinkage,
        UndefValue::get(T),
        "__cucheck_room" + Twine(F.getParent()->global_size()), nullptr,
        GlobalValue::NotThreadLocal, SharedSpace);
    Variable->setAlignment(Align(CellPairBytes));
    Room = ConstantExpr::getAddrSpaceCast(Variable, B.getPtrTy());
  }
  SmallVector<std::pair<Instruction *, Value *>, 2> Answers;
  for (Instruction &I : instructions(F))
    if (StringRef Name = runtimeCallName(I); Name == "block_room")
      Answers.emplace_back(&I, Room);
    else if (Name == "block_has_room")
      Answers.emplace_back(&I, B.getInt1(Size));
  for (auto [Call, Answer] : Answers) {
    replaceAndRecursivelySimplify(Call, Answer);
    Call->eraseFromParent();
  }
  removeUnreachableBlocks(F);
}

void provideRooms(Function &Kernel, const ShadowPlan &General,
                  const ShadowPlan &Fast) {
  constexpr uint64_t MaxStaticShared = 48 << 10;
  auto Provide = [&](StringRef Suffix, const ShadowPlan &Plan, bool MayHave) {
    uint64_t Size = roomBytes(Plan);
    MayHave &=
        Plan.HasBlock && Size + staticSharedBytes(Kernel) <= MaxStaticShared;
    if (Function *Version =
            Kernel.getParent()->getFunction((Kernel.getName() + Suffix).str()))
      provideRoom(*Version, MayHave ? Size : 0);
  };
  Provide(abi::FastSuffix, Fast, true);
  // One clone must be left for a launch that takes all the shared memory.
  Provide(abi::CloneSuffix, General, !General.hasDynamicShared());
  Provide("", General, false);
}

} // namespace cucheck

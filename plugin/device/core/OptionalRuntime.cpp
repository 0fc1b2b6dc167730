#include "device/core/OptionalRuntime.h"

#include "cucheck/abi/Conflicts.h"
#include "device/core/Emit.h"
#include "device/model/Variables.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck {

CallInst *OptionalRuntime::call(IRBuilder<> &B, StringRef Name,
                                ArrayRef<Value *> Arguments) {
  if (!Library)
    Library = std::make_unique<DeviceRuntime>(*B.GetInsertBlock()->getModule(),
                                              optionalRuntimeBitcode());
  ensureLocation(B);
  return Library->call(B, Name, Arguments);
}

void OptionalRuntime::requestTables(Module &M) {
  announceNeed(M, abi::conflicts::TablesSymbol);
}

OptionalRuntime::Launch OptionalRuntime::emitSerial(IRBuilder<> &B, Value *Salt,
                                                    bool IsFirst) {
  Function &F = *B.GetInsertBlock()->getParent();
  requestTables(*F.getParent());
  Instruction *Next = &*B.GetInsertPoint();
  Value *Start = reserveStack(F, sizeof(uint64_t));
  Value *Found = reserveStack(F, sizeof(uint64_t));
  B.CreateStore(B.getInt64(0), Start);
  // Later on, the cache may still hold the entry from the time before.
  if (IsFirst) {
    Value *Cached = call(B, "launch_find", {Salt, Start});
    B.CreateStore(Cached, Found);
    Value *IsMissing =
        B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_or_all,
                          {B.getInt32(0), B.CreateIsNull(Cached)});
    B.SetInsertPoint(
        SplitBlockAndInsertIfThen(IsMissing, Next, /*Unreachable=*/false));
  }
  call(B, "launch_enter", Salt);
  emitBarrier(B);
  B.CreateStore(call(B, "launch_find_again", {Salt, Start}), Found);
  emitBarrier(B);
  B.SetInsertPoint(Next);
  return {call(B, "launch_count", B.CreateLoad(B.getInt64Ty(), Found)),
          B.CreateLoad(B.getInt64Ty(), Start)};
}

void OptionalRuntime::finish(DeviceContext &Context) {
  if (Library)
    Library->linkForChecks(Context.Optimized, Context.Facts);
}

Value *Extent::overlaps(IRBuilder<> &B, const Extent &Other) const {
  return B.CreateAnd(B.CreateICmpULT(Lo, Other.End),
                     B.CreateICmpULT(Other.Lo, End));
}

Extent Extent::joinedWith(IRBuilder<> &B, const Extent &Other) const {
  if (!Lo)
    return Other;
  return {B.CreateBinaryIntrinsic(Intrinsic::umin, Lo, Other.Lo),
          B.CreateBinaryIntrinsic(Intrinsic::umax, End, Other.End)};
}

std::optional<unsigned> slotOf(Value *Root, const FunctionVersion &Version) {
  if (std::optional<ParameterWord> Word = asParameterWord(Root))
    for (auto [Number, Slot] : enumerate(Version.Slots))
      if (Slot.first.Parameter == Word->Parameter &&
          Slot.first.Offset == Word->Offset)
        return Number;
  return std::nullopt;
}

Extent emitExtent(IRBuilder<> &B, Value *Root, const FunctionVersion &Version) {
  if (std::optional<unsigned> Slot = slotOf(Root, Version)) {
    Value *Bounds = Version.Slots[*Slot].second;
    Value *Lo = B.CreateExtractValue(Bounds, 0);
    // One that tracks its tail is a byte short.
    Value *IsShort = B.CreateICmpEQ(
        B.CreateLShr(B.CreateExtractValue(Bounds, 2), abi::OriginShift),
        B.getInt64(static_cast<uint64_t>(abi::OriginKind::TailTracked)));
    return {Lo, B.CreateAdd(B.CreateAdd(Lo, B.CreateExtractValue(Bounds, 1)),
                            B.CreateZExt(IsShort, B.getInt64Ty()))};
  }
  std::optional<Variable> Info = asVariable(*Root);
  if (!Info)
    return {};
  Value *Lo = addressOf(B, Root);
  return {Lo, B.CreateAdd(Lo, emitLength(B, *Info))};
}

Instruction *afterSlots(const FunctionVersion &Version) {
  Instruction *Next = &*Version.F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  auto MovePast = [&](Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (I && (I->getParent() != Next->getParent() || !I->comesBefore(Next)))
      Next = I->getNextNode();
  };
  MovePast(Version.Launch);
  for (auto [Where, Lookup] : Version.Slots)
    MovePast(Lookup);
  return Next;
}

} // namespace cucheck

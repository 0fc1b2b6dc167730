#include "device/core/Emit.h"

#include "device/core/Convergence.h"
#include "device/model/Roots.h"
#include "device/model/Target.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {

Value *addressOf(IRBuilder<> &B, Value *Pointer) {
  return B.CreatePtrToInt(B.CreateAddrSpaceCast(Pointer, B.getPtrTy()),
                          B.getInt64Ty());
}

Value *emitOffsetIn(IRBuilder<> &B, Value *Pointer, const Value *Variable) {
  SmallVector<GEPOperator *> Steps;
  for (; Value *Source = offsetFrom(Pointer); Pointer = Source)
    if (auto *Step = dyn_cast<GEPOperator>(Pointer))
      Steps.push_back(Step);
  if (Pointer != Variable)
    return nullptr;

  Value *Offset = nullptr;
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  for (GEPOperator *Step : reverse(Steps)) {
    Value *Part =
        B.CreateSExt(emitGEPOffset(&B, Layout, Step, /*NoAssumptions=*/true),
                     B.getInt64Ty());
    Offset = Offset ? B.CreateAdd(Offset, Part) : Part;
  }
  return Offset ? Offset : B.getInt64(0);
}

void ensureLocation(IRBuilder<> &B) {
  if (DISubprogram *Scope = B.GetInsertBlock()->getParent()->getSubprogram();
      Scope && !B.getCurrentDebugLocation())
    B.SetCurrentDebugLocation(DILocation::get(B.getContext(), 0, 0, Scope));
}

Value *defined(IRBuilder<> &B, Value *V) {
  if (isa<UndefValue>(V))
    return Constant::getNullValue(V->getType());
  return isGuaranteedNotToBeUndefOrPoison(V) ? V : B.CreateFreeze(V);
}

void branchRarely(IRBuilder<> &B, Value *Condition) {
  DebugLoc Where = B.getCurrentDebugLocation();
  Condition = defined(B, Condition);
  B.SetInsertPoint(insertRarePath(Condition, B.GetInsertPoint()));
  B.SetCurrentDebugLocation(Where);
}

void emitBarrier(IRBuilder<> &B) {
  B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_all, {B.getInt32(0)});
}

AllocaInst *reserveStack(Function &F, uint64_t Bytes) {
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Room = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Bytes));
  Room->setAlignment(Align(16));
  return Room;
}

void announceNeed(Module &M, StringRef Symbol) {
  if (M.getNamedGlobal(Symbol))
    return;
  Type *T = Type::getInt32Ty(M.getContext());
  new GlobalVariable(M, T, /*isConstant=*/true, GlobalValue::WeakAnyLinkage,
                     ConstantInt::get(T, 1), Symbol, nullptr,
                     GlobalValue::NotThreadLocal, GlobalSpace);
}

GlobalVariable *defineKernelInfo(Function &Kernel, StringRef Suffix,
                                 StringRef Bytes, Align Alignment,
                                 bool HostWrites) {
  Constant *Contents = ConstantDataArray::getString(Kernel.getContext(), Bytes);
  auto *Info = new GlobalVariable(
      *Kernel.getParent(), Contents->getType(), /*isConstant=*/!HostWrites,
      Kernel.hasExternalLinkage() ? GlobalValue::ExternalLinkage
                                  : GlobalValue::WeakAnyLinkage,
      Contents, Kernel.getName() + Suffix, nullptr, GlobalValue::NotThreadLocal,
      GlobalSpace, /*isExternallyInitialized=*/HostWrites);
  Info->setAlignment(Alignment);
  return Info;
}

} // namespace cucheck

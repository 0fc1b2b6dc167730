#include "device/checks/shadow/FunctionShadow.h"

#include "cucheck/abi/Shadow.h"
#include "device/model/Variables.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cucheck::abi::shadow;

namespace cucheck {

Instruction *FunctionShadow::start() const {
  if (Start)
    return Start;
  // The checks may split the block at any of the function's own instructions.
  auto *Own = dyn_cast<Instruction>(Launch);
  Start = new FreezeInst(Launch, "",
                         Own ? std::next(Own->getIterator())
                             : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (DISubprogram *Source = F.getSubprogram())
    Start->setDebugLoc(
        DILocation::get(F.getContext(), Source->getLine(), 0, Source));
  return Start;
}

Value *FunctionShadow::block() {
  IRBuilder<> B(start());
  if (!Plan.HasBlock)
    return ConstantPointerNull::get(B.getPtrTy());
  if (Block)
    return Block;
  if (!isKernel(F))
    return Block = Runtime.call(B, "block_find", {});

  // All declarations of dynamic shared memory name the same bytes.
  SmallVector<std::pair<GlobalVariable *, Value *>> Variables;
  Bytes = B.getInt32(Plan.StaticBytes);
  for (GlobalVariable *Global : Plan.Indices.keys()) {
    Value *Size =
        B.CreateTrunc(emitLength(B, *asVariable(*Global)), B.getInt32Ty());
    Variables.emplace_back(Global, Size);
    if (Global->isDeclaration()) {
      Bytes = B.CreateAdd(Bytes, Size);
      break;
    }
  }
  Pool Which = Plan.Flags & TracksRaces ? RacePool : InitPool;
  announceNeed(*F.getParent(), poolSymbol(Which));
  Value *Created = Runtime.call(
      B, "block_create",
      {B.getInt32(Which), B.getInt32(Plan.Flags), Bytes,
       B.getInt32(Plan.SharedPiece),
       B.getInt32(Which == RacePool ? Log2_32(Plan.SharedPiece) : 2),
       Sites.table()});
  Block =
      Runtime.call(B, "block_prepare",
                   {B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_or_all,
                                      {B.getInt32(0), Created})});
  for (auto [Global, Size] : Variables)
    Runtime.call(B, "block_add",
                 {Block, addressOf(B, Global), Size,
                  B.getInt32(Plan.Indices.lookup(Global)),
                  Descriptors.variable(nameVariable(*Global, Facts),
                                       asVariable(*Global)->Space)});
  if (Plan.LoadsInBulk && Plan.Flags & TracksWrites)
    Runtime.call(B, "block_publish_fill", {});
  emitBarrier(B);
  return Block;
}

Value *FunctionShadow::thread() {
  if (Thread)
    return Thread;
  Value *Own = block();
  IRBuilder<> B(start());
  Thread = reserve(ThreadBytes);
  if (!isKernel(F))
    return Thread = Runtime.call(B, "race_resume", {Thread, Own});
  Runtime.call(B, "race_enter", {Thread, Own, B.getInt32(Plan.Flags), Bytes});
  return Thread;
}

Value *FunctionShadow::siteNumber(IRBuilder<> &B, Constant *Site,
                                  uint64_t Size) {
  Value *Number = B.getInt32(Sites.of(Site, Size));
  if (isKernel(F) || !Facts.IsRelocatable)
    return Number;
  if (!SiteMask) {
    Value *Own = block();
    IRBuilder<> AtStart(start());
    SiteMask = Runtime.call(AtStart, "race_site_mask", {Own, Sites.table()});
  }
  return B.CreateAnd(Number, SiteMask);
}

Value *FunctionShadow::indexOf(IRBuilder<> &B, Value *Pointer) {
  GlobalVariable *Global = spacesOf(Pointer).Variable;
  if (const auto *Found = Plan.Indices.find(Global);
      Found != Plan.Indices.end()) {
    Value *Offset = emitOffsetIn(B, Pointer, Global);
    if (!Offset)
      Offset = B.CreateSub(addressOf(B, Pointer), addressOf(B, Global));
    return B.CreateAdd(B.CreateTrunc(Offset, B.getInt32Ty()),
                       B.getInt32(Found->second));
  }
  Value *Own = block();
  Instruction *Next = &*B.GetInsertPoint();
  BasicBlock *Before = Next->getParent();
  Value *IsShared =
      B.CreateIntrinsic(Intrinsic::nvvm_isspacep_shared,
                        {B.CreateAddrSpaceCast(Pointer, B.getPtrTy())});
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(IsShared, Next, /*Unreachable=*/false));
  CallInst *Looked =
      Runtime.call(B, "shared_index", {Own, addressOf(B, Pointer)});
  B.SetInsertPoint(Next);
  PHINode *Index = B.CreatePHI(B.getInt32Ty(), 2);
  Index->addIncoming(B.getInt32(~0U), Before);
  Index->addIncoming(Looked, Looked->getParent());
  return Index;
}

void FunctionShadow::finish() {
  if (!isKernel(F) || !Plan.HasBlock)
    return;
  Value *Own = Plan.Flags & TracksRaces ? thread() : block();
  for (BasicBlock &Each : F)
    if (auto *Return = dyn_cast<ReturnInst>(Each.getTerminator())) {
      IRBuilder<> B(Return);
      if (Plan.Flags & TracksRaces)
        Runtime.call(B, "race_leave", {Own});
      Runtime.call(B, "block_leave", {Block});
    }
}

} // namespace cucheck

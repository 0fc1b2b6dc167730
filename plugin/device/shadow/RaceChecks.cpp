#include "device/shadow/RaceChecks.h"

#include "cucheck/abi/Shadow.h"
#include "device/shadow/Syncs.h"
#include "device/shadow/UniformBarriers.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cucheck::abi::shadow;

namespace cucheck {

static Value *digestOf(IRBuilder<> &B, const Note &N) {
  if (!(N.accessFlags() & abi::Writes))
    return B.getInt32(~0U);
  if (N.accessFlags() & abi::Atomic)
    return B.getInt32(OfAtomic);
  if (!(N.Flags & Note::HasValue))
    return B.getInt32(OfUnknownValue);
  Value *Mixed =
      B.CreateMul(defined(B, N.extraWord(B)), B.getInt32(0x9e3779b1));
  return B.CreateBinaryIntrinsic(Intrinsic::umax,
                                 B.CreateLShr(Mixed, 32 - Log2_32(MaxSites)),
                                 B.getInt32(FirstDigest));
}

static void checkAccess(ShadowFrame &Frame, const Note &N) {
  constexpr uint64_t Word = 4, WidestLoad = 16;
  IRBuilder<> B(N.Call);
  Spaces In = spacesOf(N.Pointer);
  bool Writes = N.accessFlags() & abi::Writes;
  if (Writes && !In.isLocal()) {
    Value *IsLocal =
        In.Global && In.Shared
            ? B.CreateIntrinsic(Intrinsic::nvvm_isspacep_local, {N.Pointer})
            : static_cast<Value *>(B.getFalse());
    Frame.Runtime.call(B, "race_stored",
                       {Frame.thread(), B.CreateNot(IsLocal)});
  }
  if (!In.Shared || N.Flags & Note::IsSafe ||
      (isKernel(Frame.F) && Frame.Plan.Indices.empty()))
    return;

  auto *Fixed = dyn_cast<ConstantInt>(N.Operand);
  uint64_t Size = Fixed ? Fixed->getZExtValue() : 0;
  Constant *Site = Frame.Descriptors.access(*N.Call, N.accessFlags());
  Value *Index = Frame.indexOf(B, N.Pointer);
  Value *Number = Frame.siteNumber(B, Site, Size);
  Value *Digest = B.CreateOr(digestOf(B, N),
                             N.Flags & Note::HasNoReaders ? WithoutReaders : 0);
  auto Check = [&](Value *At, Value *Bytes) {
    Frame.Runtime.call(B, "race_access",
                       {Frame.thread(), At, Bytes, Number,
                        B.getInt1(N.Flags & Note::IsLibrary), Digest, Site,
                        Frame.Launch});
  };
  // A read of one cell can often be let go without a call.
  if (Writes || Size <= Word || Size > WidestLoad || Size % Word)
    return Check(Index, B.CreateTrunc(N.Operand, B.getInt32Ty()));
  for (uint64_t Done = 0; Done < Size; Done += Word)
    Check(B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Index, B.getInt32(Done)),
          B.getInt32(Word));
}

/// Makes \p Barrier one that a warp's lanes must reach together, or not.
static void setAligned(CallBase &Barrier, bool IsAligned) {
  auto [Before, After] = Barrier.getCalledFunction()->getName().rsplit('.');
  Before.consume_back(".aligned");
  Barrier.setCalledFunction(Intrinsic::getOrInsertDeclaration(
      Barrier.getModule(),
      Intrinsic::lookupIntrinsicID(
          (Before + (IsAligned ? ".aligned." : ".") + After).str())));
}

/// Only a barrier that is not aligned lets the lanes of a warp be at different
/// ones without hanging. But in large kernels, ptxas's code for it can let the
/// other warps pass while a warp is still split. So a warp takes that form only
/// if its lanes are not all at the same \p Place.
static void chooseBarrier(CallBase &Barrier, uint32_t Place) {
  IRBuilder<> B(&Barrier);
  Value *Agree = B.CreateExtractValue(
      B.CreateIntrinsic(Intrinsic::nvvm_match_all_sync_i32p,
                        {B.getInt32(~0U), B.getInt32(Place)}),
      1);
  Instruction *Together = nullptr, *Apart = nullptr;
  SplitBlockAndInsertIfThenElse(Agree, Barrier.getIterator(), &Together,
                                &Apart);
  auto *Copy = cast<CallBase>(Barrier.clone());
  Copy->insertBefore(Apart->getIterator());
  if (!Barrier.use_empty()) {
    PHINode *Result = IRBuilder<>(&Barrier).CreatePHI(Barrier.getType(), 2);
    Barrier.replaceAllUsesWith(Result);
    Result->addIncoming(&Barrier, Together->getParent());
    Result->addIncoming(Copy, Apart->getParent());
  }
  Barrier.moveBefore(Together->getIterator());
  setAligned(Barrier, true);
  setAligned(*Copy, false);
}

/// \p Place tells this barrier from all others.
static void checkBarrier(ShadowFrame &Frame, CallBase &Barrier,
                         uint32_t Place) {
  Instruction *Next = Barrier.getNextNode();
  if (isa<IntrinsicInst>(Barrier) && hasUniformBarriers(Frame.F))
    setAligned(Barrier, true);
  else if (isa<IntrinsicInst>(Barrier))
    chooseBarrier(Barrier, Place);
  IRBuilder<> B(Next);
  B.SetCurrentDebugLocation(Barrier.getDebugLoc());
  branchRarely(B, Frame.Runtime.call(B, "race_pass",
                                     {Frame.thread(),
                                      Frame.Descriptors.access(Barrier, 0),
                                      Frame.Launch}));
  emitBarrier(B);
}

static void followSync(ShadowFrame &Frame, Instruction &I, uint32_t Place) {
  Sync Kind = syncOf(I);
  if (Kind == Sync::Block)
    return checkBarrier(Frame, cast<CallBase>(I), Place);
  IRBuilder<> B(I.getNextNode());
  B.SetCurrentDebugLocation(I.getDebugLoc());
  if (Kind == Sync::Lanes)
    Frame.Runtime.call(
        B, "race_meet",
        {Frame.thread(), I.getOperand(0), B.getInt1(Frame.Plan.MayLoseTrack)});
  else
    Frame.Runtime.call(B,
                       Kind == Sync::SomeLanes && !Frame.Plan.MayLoseTrack
                           ? "race_lose_lanes"
                           : "race_lose_track",
                       {Frame.thread()});
}

void emitRaceChecks(ShadowFrame &Frame, ArrayRef<Instruction *> Syncs) {
  bool IsTracked = Frame.Plan.HasBlock && Frame.Plan.Flags & TracksRaces;
  for (const Note &N : notesOf(Frame.F)) {
    IRBuilder<> B(N.Call);
    if (IsTracked && N.What == Note::Kind::Access)
      checkAccess(Frame, N);
    else if (IsTracked && N.What == Note::Kind::Poll)
      Frame.Runtime.call(B, "race_lose_track", {Frame.thread()});
    else if (IsTracked)
      Frame.Runtime.call(
          B, "race_arrive",
          {Frame.thread(),
           Frame.siteNumber(B, Frame.Descriptors.access(*N.Call, 0), 0)});
    N.erase();
  }
  uint32_t Place = xxh3_64bits(Frame.F.getName());
  for (Instruction *I : IsTracked ? Syncs : ArrayRef<Instruction *>())
    followSync(Frame, *I, Place++);
}

} // namespace cucheck

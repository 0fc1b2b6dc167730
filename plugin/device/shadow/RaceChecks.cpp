#include "device/shadow/RaceChecks.h"

#include "cucheck/abi/Shadow.h"
#include "device/shadow/Syncs.h"
#include "device/shadow/UniformBarriers.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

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
  Constant *Site = Frame.Texts.access(*N.Call, N.accessFlags());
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

static void checkBarrier(ShadowFrame &Frame, CallBase &Barrier) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&Barrier);
      Call && !hasUniformBarriers(Frame.F)) {
    auto [Before, After] =
        Call->getCalledFunction()->getName().split(".aligned");
    Call->setCalledFunction(Intrinsic::getOrInsertDeclaration(
        Call->getModule(),
        Intrinsic::lookupIntrinsicID((Before + After).str())));
  }
  IRBuilder<> B(Barrier.getNextNode());
  B.SetCurrentDebugLocation(Barrier.getDebugLoc());
  branchRarely(
      B, Frame.Runtime.call(
             B, "race_pass",
             {Frame.thread(), Frame.Texts.access(Barrier, 0), Frame.Launch}));
  emitBarrier(B);
}

static void followSync(ShadowFrame &Frame, Instruction &I) {
  Sync Kind = syncOf(I);
  if (Kind == Sync::Block)
    return checkBarrier(Frame, cast<CallBase>(I));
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
           Frame.siteNumber(B, Frame.Texts.access(*N.Call, 0), 0)});
    N.erase();
  }
  for (Instruction *I : IsTracked ? Syncs : ArrayRef<Instruction *>())
    followSync(Frame, *I);
}

} // namespace cucheck

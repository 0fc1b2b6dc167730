#include "device/model/Shuffles.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cucheck {

bool isMaskedShuffle(const Instruction &I) {
  return isPtx(I) && !I.getType()->isStructTy() &&
         effectsOf(I).InWarp >= WarpOperation::ShuffleUp;
}

// As the PTX manual defines shfl.sync.
Value *emitSourceLane(IRBuilder<> &B, Instruction &Shuffle) {
  constexpr uint32_t LaneBits = 31;
  Effects Does = effectsOf(Shuffle);
  WarpOperation How = Does.InWarp;
  Value *Own = B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
  Value *Given = B.CreateAnd(Does.Shuffle.Lane, LaneBits);
  Value *Segment = B.CreateAnd(B.CreateLShr(Does.Shuffle.Clamp, 8), LaneBits);
  auto InSegment = [&](Value *Lane) {
    return B.CreateOr(B.CreateAnd(Own, Segment),
                      B.CreateAnd(Lane, B.CreateNot(Segment)));
  };
  Value *Limit = InSegment(B.CreateAnd(Does.Shuffle.Clamp, LaneBits));
  Value *Source = How == WarpOperation::ShuffleUp     ? B.CreateSub(Own, Given)
                  : How == WarpOperation::ShuffleDown ? B.CreateAdd(Own, Given)
                  : How == WarpOperation::ShuffleButterfly
                      ? B.CreateXor(Own, Given)
                      : InSegment(Given);
  return B.CreateSelect(How == WarpOperation::ShuffleUp
                            ? B.CreateICmpSGE(Source, Limit)
                            : B.CreateICmpSLE(Source, Limit),
                        Source, Own);
}

Value *emitLanesHere(IRBuilder<> &B, Instruction &Shuffle) {
  return B.CreateOr(
      B.CreateAnd(B.CreateIntrinsic(Intrinsic::nvvm_activemask, {}),
                  effectsOf(Shuffle).LaneMask),
      B.CreateShl(B.getInt32(1),
                  B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {})));
}

Value *emitHasLane(IRBuilder<> &B, Value *Lanes, Value *Lane) {
  return B.CreateTrunc(B.CreateLShr(Lanes, Lane), B.getInt1Ty());
}

} // namespace cucheck

// The effects of NVVM's intrinsics. There are thousands, each named after the
// PTX that it stands for, so a name is read as an opcode and its modifiers.

#include "device/model/PtxEffects.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace cucheck {

static ptx::Statement statementFor(const Function &Intrinsic) {
  // llvm.nvvm.OPCODE.MODIFIERS
  SmallVector<StringRef, 12> Parts;
  Intrinsic.getName().split(Parts, '.');
  ptx::Statement S;
  S.Opcode = Parts[2] == "atomic" ? "atom" : Parts[2];
  S.Modifiers.assign(Parts.begin() + 3, Parts.end());
  return S;
}

static unsigned elementBits(StringRef Type) {
  return StringSwitch<unsigned>(Type)
      .Case("b1", 1)
      .Cases({"s4", "u4"}, 4)
      .Cases({"s8", "u8"}, 8)
      .Cases({"f16", "bf16"}, 16)
      .Cases({"f32", "tf32", "s32"}, 32)
      .Case("f64", 64)
      .Default(0);
}

/// \p S is as in wmma.m16n16k16.load.a.row.stride.f16.
static bool addMatrix(const CallBase &Call, const ptx::Statement &S,
                      Effects &Found) {
  ArrayRef<StringRef> Parts = S.Modifiers;
  bool HasStride = S.has({"stride"});
  if (Parts.size() < 5U + HasStride)
    return false;
  StringRef Shape = Parts[0];
  unsigned M = 0, N = 0, K = 0;
  unsigned Bits = elementBits(Parts[4 + HasStride]);
  if (!Bits || !Shape.consume_front("m") || Shape.consumeInteger(10, M) ||
      !Shape.consume_front("n") || Shape.consumeInteger(10, N) ||
      !Shape.consume_front("k") || Shape.consumeInteger(10, K))
    return false;
  unsigned Rows = Parts[2] == "b" ? K : M;
  unsigned Width = Parts[2] == "a" ? K : N;
  if (Parts[3] == "col")
    std::swap(Rows, Width);
  Value *Stride =
      HasStride ? Call.getArgOperand(Call.arg_size() - 1)
                : ConstantInt::get(Type::getInt64Ty(Call.getContext()), Width);
  Found.Accesses.push_back({Call.getArgOperand(0), nullptr,
                            Align(std::max(Bits / 8, 1U)),
                            Parts[1] == "load" ? abi::Reads : abi::Writes});
  Found.Accesses.back().Shape = {Stride, Rows, Width, Bits};
  return true;
}

/// False if \p Call may touch memory in a way that is not understood.
static bool addAccesses(const CallBase &Call, const ptx::Statement &S,
                        Effects &Found) {
  if (Call.doesNotAccessMemory() ||
      S.is({"prefetch", "prefetchu", "reflect"}) ||
      none_of(Call.args(),
              [](Value *V) { return V->getType()->isPointerTy(); }))
    return true;
  auto Add = [&](unsigned Operand, uint64_t Size, int32_t Flags) {
    Found.Accesses.push_back(
        {Call.getArgOperand(Operand),
         ConstantInt::get(Type::getInt64Ty(Call.getContext()), Size),
         Align(PowerOf2Ceil(Size)), Flags});
  };
  if (S.is({"wmma"}))
    return addMatrix(Call, S, Found);
  if (S.is({"atom", "ldu"})) {
    Add(0, Call.getDataLayout().getTypeStoreSize(Call.getType()),
        S.is({"ldu"}) ? abi::Reads : Updates);
  } else if (S.is({"mbarrier"}) && !S.has({"cluster"}) &&
             Call.getArgOperand(0)->getType()->isPointerTy()) {
    Add(0, sizeof(uint64_t), Updates);
  } else if (unsigned Size = 0; S.is({"cp"}) && S.has({"ca", "cg"}) &&
                                S.Modifiers.size() > 4 &&
                                !S.Modifiers[4].getAsInteger(10, Size)) {
    // cp.async.ca.shared.global.16.s(to, from, bytes to read)
    Add(1, Size, abi::Reads);
    if (Call.arg_size() > 2)
      Found.Accesses.back().Size = Call.getArgOperand(2);
    Add(0, Size, abi::Writes);
  }
  return !Found.Accesses.empty();
}

Effects effectsOfIntrinsic(const CallBase &Call) {
  ptx::Statement S = statementFor(*Call.getCalledFunction());
  Effects Found;
  addOpcodeEffects(S, !addAccesses(Call, S, Found), Found);
  if (S.is({"barrier"}) && S.has({"cta"}) && S.has({"all"})) {
    Found.Barrier = Sync::Block;
    Found.IsAligned = S.has({"aligned"});
  } else if (S.is({"bar", "shfl", "match", "vote"}) && S.has({"sync"}) &&
             Found.Barrier == Sync::Warp) {
    Found.Barrier = Sync::MaskedWarp;
  }
  if (S.is({"shfl"}))
    Found.Shuffled = S.has({"sync"}) ? 1 : 0;
  // These are __byte_perm, and the joining and splitting of a double.
  Found.Computes = !movesOperands(S) && !S.is({"prmt", "lohi"}) &&
                   !(S.is({"d2i"}) && S.has({"lo", "hi"}));
  Found.IsExit = Found.MayExit;
  if (S.is({"read"})) {
    // read.ptx.sreg.REGISTER
    Found.IsBlockUniform = S.has({"ctaid", "nctaid", "ntid", "warpsize"});
    Found.ReadsGridBarrier = S.has({"envreg1", "envreg2"});
  }
  return Found;
}

} // namespace cucheck

// The effects of NVVM's intrinsics. There are thousands, each named after the
// PTX that it stands for, so a name is read as an opcode and its modifiers.

#include "device/model/PtxEffects.h"
#include "device/model/PtxReader.h"

#include "llvm/ADT/StringExtras.h"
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
  if (S.is({"wmma"}))
    return addMatrix(Call, S, Found);
  if (!S.is({"atom", "ldu"}))
    return false;
  uint64_t Size = Call.getDataLayout().getTypeStoreSize(Call.getType());
  Found.Accesses.push_back(
      {Call.getArgOperand(0),
       ConstantInt::get(Type::getInt64Ty(Call.getContext()), Size),
       Align(PowerOf2Ceil(Size)), S.is({"ldu"}) ? abi::Reads : Updates});
  return true;
}

/// Whether the intrinsic takes its instruction's inputs, in their order. These
/// are all that Clang has built-ins for.
static bool mirrorsInstruction(const ptx::Statement &S) {
  return S.is({"barrier", "fence", "wgmma"}) ||
         (S.is({"mbarrier"}) && !S.has({"scope"})) ||
         (S.is({"cp"}) && !S.has({"bulk"}));
}

/// Reads \p Call as the instruction that it stands for. False if it may touch
/// memory in a way that is not understood.
static bool readAsInstruction(const CallBase &Call, ptx::Statement S,
                              Effects &Found) {
  SmallVector<std::string> Operands;
  for (auto [Number, Given] : enumerate(Call.args()))
    Operands.push_back(Given->getType()->isPointerTy()
                           ? "[$" + utostr(Number) + "]"
                           : "$" + utostr(Number));
  // cp.async.ca.shared.global.16.s(to, from, bytes to read)
  if (S.has({"ca", "cg"}) && S.Modifiers.size() > 4 && Operands.size() > 1)
    Operands.insert(Operands.begin() + 2, S.Modifiers[4].str());
  if (S.is({"barrier"}) && S.has({"red"}))
    Operands.insert(Operands.begin(), "_");
  S.Operands.assign(Operands.begin(), Operands.end());
  // A name has a dot where PTX has an underscore.
  for (StringRef Word : {"arrive_drop", "test_wait", "pending_count",
                         "commit_group", "wait_group", "wait_all"})
    if (S.has(Word.split('_').first) && S.has(Word.split('_').second))
      S.Modifiers.push_back(Word);

  PtxReader Reader(Call.getContext(), SmallVector<Value *>(Call.args()), Found);
  bool IsUnderstood = Reader.read(S);
  for (SyncStep &Step : Found.Steps)
    if (Step.What == SyncStep::Wait)
      Step.Outcome = 0;
  return IsUnderstood;
}

Effects effectsOfIntrinsic(const CallBase &Call) {
  ptx::Statement S = statementFor(*Call.getCalledFunction());
  Effects Found;
  bool IsUnderstood = mirrorsInstruction(S) ? readAsInstruction(Call, S, Found)
                                            : addAccesses(Call, S, Found);
  if (S.has({"pending"}))
    S.Modifiers.push_back("pending_count");
  addOpcodeEffects(S, !IsUnderstood, Found);
  if (Found.Barrier == Sync::Other && Found.Steps.empty())
    Found.Steps.push_back({SyncStep::Unknown});
  if (S.is({"mapa"}))
    Found.Mapped = Call.getArgOperand(0);
  if (S.is({"barrier"}) && S.has({"cta"}) && S.has({"all"})) {
    Found.Barrier = Sync::Block;
    Found.IsAligned = S.has({"aligned"});
    Found.Steps.clear();
  } else if (S.is({"bar", "shfl", "match", "vote"}) && S.has({"sync"}) &&
             Found.Barrier == Sync::Warp) {
    Found.Barrier = Sync::MaskedWarp;
    Found.InWarp = warpOperationOf(S);
    Found.LaneMask = Call.getArgOperand(0);
    if (S.is({"shfl"}))
      Found.Shuffle = {Call.getArgOperand(1), Call.getArgOperand(2),
                       Call.getArgOperand(3)};
  } else if (S.is({"redux"})) {
    Found.InWarp = WarpOperation::Reduce;
    Found.LaneMask = Call.getArgOperand(1);
  }
  if (S.is({"shfl"}))
    Found.Shuffled = S.has({"sync"}) ? 1 : 0;
  // These are __byte_perm, and the joining and splitting of a double.
  Found.Computes = !movesOperands(S) && !S.is({"prmt", "lohi"}) &&
                   !(S.is({"d2i"}) && S.has({"lo", "hi"}));
  Found.IsExit = Found.MayExit;
  Found.IsActiveMask = Found.ReadsActiveMask;
  if (S.is({"read"})) {
    // read.ptx.sreg.REGISTER
    Found.IsBlockUniform = S.has({"ctaid", "nctaid", "ntid", "warpsize"});
    Found.ReadsGridBarrier = S.has({"envreg1", "envreg2"});
  }
  return Found;
}

} // namespace cucheck

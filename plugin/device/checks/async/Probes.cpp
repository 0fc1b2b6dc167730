//   store float %v, ptr %p
// becomes, with %word holding the address, the size and the site,
//   if (%handle != 0) __cucheck_trace(%handle, %word)
//   store float %v, ptr %p
// The handle leads to the tables of the access's group, and is 0 if the launch
// is not traced. In a loop, the call is made only while the thread's budget
// lasts, and then for a sparse set of addresses. A clone also keeps the highest
// address that a loop reaches, and records it when the thread ends.

#include "device/checks/async/Async.h"

#include "device/core/Convergence.h"
#include "device/core/Emit.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace cucheck::abi::order;

namespace cucheck {
namespace {

class ProbeEmitter {
public:
  ProbeEmitter(Function &F, ArrayRef<Probe> Probes, DeviceContext &Context)
      : F(F), Probes(Probes), Context(Context), B(F.getContext()) {
    const LoopInfo &Loops = Context.Passes.fresh().getResult<LoopAnalysis>(F);
    for (const Probe &P : Probes)
      if (Loops.getLoopFor(P.I->getParent()))
        InLoops.insert(P.I);
    Context.Passes.fresh();
    BasicBlock &Entry = F.getEntryBlock();
    for (Instruction &I : make_early_inc_range(Entry))
      if (auto *Alloca = dyn_cast<AllocaInst>(&I);
          Alloca && Alloca->isStaticAlloca())
        Alloca->moveBefore(Entry, Entry.begin());
    Start = &*Entry.getFirstNonPHIOrDbgOrAlloca();
    moveTo(Start);
  }

  void emitForClone(unsigned NumGroups) {
    Handles = F.arg_end() - NumGroups;
    Budget = variable(B.CreateTrunc(Handles - 1, B.getInt32Ty()));
    for (const Probe &P : Probes)
      if (InLoops.contains(P.I) && isWord(P) && !Highest.contains(P.Group))
        Highest[P.Group] = variable(B.getInt64(0));
    SmallVector<Instruction *> Returns;
    for (BasicBlock &Block : F)
      if (isa<ReturnInst>(Block.getTerminator()))
        Returns.push_back(Block.getTerminator());
    for (Instruction *Return : Returns)
      for (auto [Group, Slot] : Highest) {
        moveTo(Return);
        Value *Word = B.CreateLoad(B.getInt64Ty(), Slot);
        onlyIf(B.CreateAnd({isTraced(Group), B.CreateIsNotNull(Word),
                            B.CreateIsNull(budget())}));
        Context.Runtime.call(B, "trace", {Handles + Group, Word});
      }
    finish();
  }

  void emitForKernel(GlobalVariable &Info, ArrayRef<KeyPart> Key) {
    Constant *Null = ConstantPointerNull::get(B.getPtrTy());
    AllocaInst *Found = variable(Null);
    Budget = variable(B.getInt32(0));
    static_assert(sizeof(TraceInfo::Lanes) == 2 * sizeof(uint64_t));
    Value *Lists = B.CreateOr(
        B.CreateLoad(B.getInt64Ty(), &Info),
        B.CreateLoad(B.getInt64Ty(),
                     B.CreateConstGEP1_64(B.getInt64Ty(), &Info, 1)));
    onlyIf(B.CreateIsNotNull(Lists));
    Value *Words = Context.Runtime.call(
        B, "find_trace",
        {B.CreateAddrSpaceCast(&Info, B.getPtrTy()), emitKey(Key)});
    B.CreateStore(Words, Found);
    onlyIf(B.CreateIsNotNull(Words));
    B.CreateStore(B.CreateLoad(B.getInt32Ty(), Words), Budget);
    moveTo(Start);
    Entry = B.CreateLoad(B.getPtrTy(), Found);
    finish();
  }

private:
  void moveTo(Instruction *I) {
    B.SetInsertPoint(I);
    ensureLocation(B);
  }

  /// Moves into a new block that runs if \p Condition holds.
  void onlyIf(Value *Condition) {
    moveTo(insertRarePath(Condition, B.GetInsertPoint()));
  }

  AllocaInst *variable(Value *Initial) {
    auto *Slot =
        new AllocaInst(Initial->getType(), 0, "trace", F.front().begin());
    B.CreateStore(Initial, Slot);
    return Variables.emplace_back(Slot);
  }

  Value *budget() { return B.CreateLoad(B.getInt32Ty(), Budget); }

  Value *isTraced(unsigned Group) {
    return B.CreateIsNotNull(Entry ? Entry : Handles + Group);
  }

  /// Computes on the device what abi::order::addToKey computes on the host.
  Value *emitKey(ArrayRef<KeyPart> Parts) {
    Value *Key = B.getInt64(0);
    auto Add = [&](Value *Word) {
      Type *Bits =
          B.getIntNTy(F.getDataLayout().getTypeSizeInBits(Word->getType()));
      Word = B.CreateZExt(B.CreateBitOrPointerCast(Word, Bits), B.getInt64Ty());
      Key = B.CreateMul(B.CreateXor(Key, Word), B.getInt64(KeyFactor));
      Key = B.CreateOr(B.CreateXor(Key, B.CreateLShr(Key, 32)), 1);
    };
    for (Intrinsic::ID Extent : {Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
                                 Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
                                 Intrinsic::nvvm_read_ptx_sreg_nctaid_z})
      Add(B.CreateIntrinsic(Extent, {}));
    for (const KeyPart &Part : Parts) {
      Argument *Parameter = F.getArg(Part.Parameter);
      if (!Parameter->hasByValAttr())
        Add(Parameter);
      else
        Add(B.CreateAlignedLoad(
            B.getIntNTy(8 * Part.Size),
            B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Parameter, Part.Offset),
            commonAlignment(Parameter->getParamAlign().valueOrOne(),
                            Part.Offset)));
    }
    return Key;
  }

  /// Whether the access is small enough to be recorded as one word.
  static bool isWord(const Probe &P) {
    auto *Size = dyn_cast<ConstantInt>(P.Size);
    return Size && isPowerOf2_64(Size->getZExtValue()) &&
           Size->getZExtValue() <= 8;
  }

  void emit(const Probe &P) {
    moveTo(P.I);
    Value *Address = addressOf(B, P.Pointer);
    if (P.Offset)
      Address = B.CreateAdd(Address, B.getInt64(P.Offset));
    SmallVector<Value *, 3> Conditions{isTraced(P.Group)};
    Value *IsGlobal = nullptr;
    if (P.Root.From == Root::Constant)
      Address = B.CreateSub(Address, addressOf(B, P.Root.Variable));
    else if (P.Root.From == Root::Unknown)
      Conditions.push_back(IsGlobal = B.CreateIntrinsic(
                               Intrinsic::nvvm_isspacep_global,
                               B.CreateIntToPtr(Address, B.getPtrTy())));
    uint64_t SizeBits =
        isWord(P) ? Log2_64(cast<ConstantInt>(P.Size)->getZExtValue()) : 0;
    auto MakeWord = [&] {
      return B.CreateOr(B.CreateShl(Address, RankShift),
                        SizeBits << SizeShift | P.Site);
    };
    if (InLoops.contains(P.I)) {
      Value *Left = budget();
      Conditions.push_back(
          B.CreateOr(B.CreateIsNotNull(Left),
                     B.CreateIsNull(B.CreateAnd(Address, SparseMask))));
      if (AllocaInst *Slot = isWord(P) ? Highest.lookup(P.Group) : nullptr)
        B.CreateStore(
            B.CreateBinaryIntrinsic(
                Intrinsic::umax, B.CreateLoad(B.getInt64Ty(), Slot),
                IsGlobal ? B.CreateSelect(IsGlobal, MakeWord(), B.getInt64(0))
                         : MakeWord()),
            Slot);
    }
    onlyIf(B.CreateAnd(Conditions));
    if (InLoops.contains(P.I))
      B.CreateStore(
          B.CreateBinaryIntrinsic(Intrinsic::usub_sat, budget(), B.getInt32(1)),
          Budget);
    Value *Handle = nullptr;
    if (Entry) {
      Handle = B.CreateLoad(
          B.getInt64Ty(),
          B.CreateConstGEP1_64(B.getInt64Ty(), Entry, 1 + P.Group));
      onlyIf(B.CreateIsNotNull(Handle));
    } else {
      Handle = Handles + P.Group;
    }
    if (isWord(P))
      Context.Runtime.call(B, "trace", {Handle, MakeWord()});
    else
      Context.Runtime.call(
          B, "trace_run",
          {Handle, MakeWord(), B.CreateZExt(P.Size, B.getInt64Ty())});
  }

  void finish() {
    for (const Probe &P : Probes)
      emit(P);
    DominatorTree Dominators(F);
    PromoteMemToReg(Variables, Dominators);
  }

  Function &F;
  ArrayRef<Probe> Probes;
  DeviceContext &Context;
  IRBuilder<> B;
  Instruction *Start;
  SmallPtrSet<Instruction *, 16> InLoops;
  SmallVector<AllocaInst *> Variables;
  AllocaInst *Budget = nullptr;
  SmallMapVector<unsigned, AllocaInst *, 8> Highest;
  /// A tracing clone gets its handles as parameters. Any other version finds
  /// them in memory, at Entry.
  Argument *Handles = nullptr;
  Value *Entry = nullptr;
};

} // namespace

void emitCloneProbes(Function &Clone, ArrayRef<Probe> Probes,
                     unsigned NumGroups, DeviceContext &Context) {
  ProbeEmitter(Clone, Probes, Context).emitForClone(NumGroups);
}

void emitKernelProbes(Function &Kernel, ArrayRef<Probe> Probes,
                      GlobalVariable &Info, ArrayRef<KeyPart> Key,
                      DeviceContext &Context) {
  if (!Probes.empty())
    ProbeEmitter(Kernel, Probes, Context).emitForKernel(Info, Key);
}

} // namespace cucheck

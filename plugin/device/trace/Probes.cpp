//   store float %v, ptr %p
// becomes, with %word holding the address, the size and the site,
//   if (%descriptor != 0) __cucheck_trace(%descriptor, %word)
//   store float %v, ptr %p
// In a loop, the call is made only while the thread's budget lasts, or for a
// few addresses. A clone keeps its highest word, and records that at its end.

#include "device/trace/Probes.h"

#include "device/Convergence.h"
#include "device/Provenance.h"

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
    Descriptors = F.arg_end() - NumGroups;
    Budget = variable(B.CreateTrunc(Descriptors - 1, B.getInt32Ty()));
    for (const Probe &P : Probes)
      if (InLoops.contains(P.I) && isWord(P) &&
          !Highest.contains(P.AccessGroup))
        Highest[P.AccessGroup] = variable(B.getInt64(0));
    SmallVector<Instruction *> Returns;
    for (BasicBlock &Block : F)
      if (isa<ReturnInst>(Block.getTerminator()))
        Returns.push_back(Block.getTerminator());
    for (Instruction *Return : Returns)
      for (auto [AccessGroup, Slot] : Highest) {
        moveTo(Return);
        Value *Word = B.CreateLoad(B.getInt64Ty(), Slot);
        onlyIf(B.CreateAnd({isTraced(AccessGroup), B.CreateIsNotNull(Word),
                            B.CreateIsNull(budget())}));
        Context.Runtime.call(B, "trace", {Descriptors + AccessGroup, Word});
      }
    finish();
  }

  void emitForKernel(GlobalVariable &Info, ArrayRef<KeyPart> Key) {
    Constant *Null = ConstantPointerNull::get(B.getPtrTy());
    AllocaInst *Found = variable(Null);
    Budget = variable(B.getInt32(0));
    static_assert(sizeof(TraceInfo::Lanes) == 2 * sizeof(uint64_t));
    Value *Lanes = B.CreateOr(
        B.CreateLoad(B.getInt64Ty(), &Info),
        B.CreateLoad(B.getInt64Ty(),
                     B.CreateConstGEP1_64(B.getInt64Ty(), &Info, 1)));
    onlyIf(B.CreateIsNotNull(Lanes));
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
    if (DISubprogram *Scope = F.getSubprogram();
        Scope && !B.getCurrentDebugLocation())
      B.SetCurrentDebugLocation(DILocation::get(F.getContext(), 0, 0, Scope));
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

  Value *isTraced(unsigned AccessGroup) {
    return B.CreateIsNotNull(Entry ? Entry : Descriptors + AccessGroup);
  }

  /// The same sum as addToKey makes.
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

  /// Whether one word can stand for the access.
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
    SmallVector<Value *, 3> Conditions{isTraced(P.AccessGroup)};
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
      if (AllocaInst *Slot =
              isWord(P) ? Highest.lookup(P.AccessGroup) : nullptr)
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
    Value *Descriptor = nullptr;
    if (Entry) {
      Descriptor = B.CreateLoad(
          B.getInt64Ty(),
          B.CreateConstGEP1_64(B.getInt64Ty(), Entry, 1 + P.AccessGroup));
      onlyIf(B.CreateIsNotNull(Descriptor));
    } else {
      Descriptor = Descriptors + P.AccessGroup;
    }
    if (isWord(P))
      Context.Runtime.call(B, "trace", {Descriptor, MakeWord()});
    else
      Context.Runtime.call(
          B, "trace_run",
          {Descriptor, MakeWord(), B.CreateZExt(P.Size, B.getInt64Ty())});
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
  /// One of the two is set: a clone's parameters, or where they lie in memory.
  Argument *Descriptors = nullptr;
  Value *Entry = nullptr;
};

} // namespace

void emitCloneProbes(Function &Clone, ArrayRef<Probe> Probes,
                     unsigned NumGroups, DeviceContext &Context) {
  ProbeEmitter(Clone, Probes, Context).emitForClone(NumGroups);
}

void emitArmedProbes(Function &Kernel, ArrayRef<Probe> Probes,
                     GlobalVariable &Info, ArrayRef<KeyPart> Key,
                     DeviceContext &Context) {
  if (!Probes.empty())
    ProbeEmitter(Kernel, Probes, Context).emitForKernel(Info, Key);
}

} // namespace cucheck

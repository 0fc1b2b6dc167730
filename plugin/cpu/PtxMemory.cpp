// PTX's instructions on memory. They become plain accesses, whose addresses
// are translated with all the others.

#include "cpu/Ptx.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cucheck::cpu {

static constexpr auto InOrder = AtomicOrdering::SequentiallyConsistent;

static bool takeShared(Statement &S) {
  return S.takeOneOf({"shared", "shared::cta"}).has_value();
}

/// Operand \p Index, which is [base] or [base+offset].
static Value *readPointer(Statement &S, unsigned Index, bool IsShared) {
  StringRef Text = S.operand(Index);
  if (!Text.consume_front("[") || !Text.consume_back("]"))
    S.fail();
  PtxType T{'u', IsShared ? 32U : 64U};
  auto [Base, Offset] = Text.split('+');
  Value *Address = S.read(Base, T);
  if (!Offset.empty())
    Address = S.B.CreateAdd(Address, S.read(Offset, T));
  return S.B.CreateIntToPtr(Address, S.B.getPtrTy(IsShared ? SharedSpace : 0));
}

static Value *takePointer(Statement &S, unsigned Index) {
  S.ignore({"global", "local", "const", "cta", "gpu", "sys", "L1", "L2"});
  return readPointer(S, Index, takeShared(S));
}

static bool takeOrdering(Statement &S) {
  return S.takeOneOf({"relaxed", "acquire", "release", "acq_rel", "sc"})
      .has_value();
}

static void transfer(Statement &S) {
  IRBuilder<> &B = S.B;
  bool Stores = S.Opcode == "st";
  bool IsAtomic = takeOrdering(S);
  // Those with a cache hint are used to watch for another thread's writes.
  bool IsVolatile =
      S.takeOneOf({"volatile", "ca", "cg", "cs", "cv", "lu", "wb", "wt"})
          .has_value();
  S.ignore({"weak", "nc", "v2", "v4"});
  PtxType T = S.takeType();
  Value *Pointer = takePointer(S, !Stores);
  SmallVector<StringRef, 4> Parts = ptx::elementsOf(S.operand(Stores));
  if (T.width() < 8 || !isPowerOf2_64(Parts.size()))
    return S.fail();
  unsigned Bytes = T.width() / 8 * Parts.size();
  auto Order = IsAtomic && Bytes <= 16 ? InOrder : AtomicOrdering::NotAtomic;
  IsVolatile |= IsAtomic;
  if (Stores) {
    SmallVector<Value *, 4> Values;
    for (StringRef Part : Parts)
      Values.push_back(S.read(Part, T));
    B.CreateAlignedStore(S.pack(Values), Pointer, Align(Bytes), IsVolatile)
        ->setAtomic(Order);
    return;
  }
  LoadInst *All = B.CreateAlignedLoad(B.getIntNTy(8 * Bytes), Pointer,
                                      Align(Bytes), IsVolatile);
  All->setAtomic(Order);
  for (auto [Index, Part] : enumerate(Parts))
    S.write(Part,
            B.CreateTrunc(B.CreateLShr(All, Index * T.width()),
                          B.getIntNTy(T.width())),
            T.isSigned());
}

/// atom.cas and atom.exch of 128 bits, as the prelude spells them: with each
/// value in two registers.
static void wideAtomic(Statement &S, PtxType Half, Value *Pointer) {
  IRBuilder<> &B = S.B;
  if (Half.width() != 64)
    return S.fail();
  PtxType Whole{'b', 128};
  Value *X = S.read(2, Whole);
  if (S.choose({"exch", "cas"}) == 0)
    return S.setResult(
        B.CreateAtomicRMW(AtomicRMWInst::Xchg, Pointer, X, Align(16), InOrder));
  Value *Both = B.CreateAtomicCmpXchg(Pointer, X, S.read(3, Whole), Align(16),
                                      InOrder, InOrder);
  S.setResult(B.CreateExtractValue(Both, 0));
}

static void atomic(Statement &S) {
  using Op = AtomicRMWInst;
  static constexpr Op::BinOp Ops[] = {Op::Add,      Op::And,  Op::Or,
                                      Op::Xor,      Op::Xchg, Op::UIncWrap,
                                      Op::UDecWrap, Op::UMin, Op::UMax};
  IRBuilder<> &B = S.B;
  bool Returns = S.Opcode == "atom";
  takeOrdering(S);
  S.ignore({"noftz"});
  PtxType T = S.takeType();
  Value *Pointer = takePointer(S, Returns);
  if (S.take("v2"))
    return wideAtomic(S, T, Pointer);
  Value *X = S.read(Returns + 1, T);
  if (T.width() < 16 || T.Encoding == Format::BF16)
    return S.fail();
  if (S.take("cas"))
    return S.setResult(B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Pointer, X, S.read(3, T), {}, InOrder, InOrder),
        0));

  Op::BinOp Which = Ops[S.choose(
      {"add", "and", "or", "xor", "exch", "inc", "dec", "min", "max"})];
  if (T.isSigned() && (Which == Op::UMin || Which == Op::UMax))
    Which = Which == Op::UMin ? Op::Min : Op::Max;
  Type *Operand = X->getType();
  if (T.isFloat()) {
    if (Which != Op::Add)
      return S.fail();
    Which = Op::FAdd;
    Operand = T.Bits == 16   ? B.getHalfTy()
              : T.Bits == 32 ? B.getFloatTy()
                             : B.getDoubleTy();
    if (T.Lanes > 1)
      Operand = FixedVectorType::get(Operand, T.Lanes);
  }
  Value *Old = B.CreateAtomicRMW(Which, Pointer, B.CreateBitCast(X, Operand),
                                 {}, InOrder);
  if (Returns)
    S.setResult(B.CreateBitCast(Old, X->getType()));
}

static void fence(Statement &S) {
  takeOrdering(S);
  // A block's threads all run on one core.
  bool IsLocal = S.choose({"cta", "gl", "gpu", "sys"}) == 0;
  S.B.CreateFence(InOrder,
                  IsLocal ? SyncScope::SingleThread : SyncScope::System);
  S.L.call(S.B, "poll", nullptr,
           {Constant::getNullValue(S.B.getPtrTy()), S.L.site(S.B)});
}

/// The copy is done at once, so there is never anything to wait for.
static void copyAsync(Statement &S) {
  IRBuilder<> &B = S.B;
  S.choose({"async"});
  if (S.takeOneOf({"commit_group", "wait_group", "wait_all"}))
    return;
  S.ignore({"ca", "cg", "shared", "global", "L2"});
  Value *To = readPointer(S, 0, /*IsShared=*/true);
  Value *Size = S.read(2, Word);
  if (S.size() > 3) {
    // A predicate in this place has another meaning, and is never an operand.
    if (!S.operand(3).starts_with("$") && !isDigit(S.operand(3).front()))
      S.fail();
    B.CreateMemSet(To, B.getInt8(0), Size, Align(1));
    Size = S.read(3, Word);
  }
  B.CreateMemCpy(To, Align(1), readPointer(S, 1, false), Align(1), Size);
}

static void prefetch(Statement &S) { takePointer(S, 0); }

static void convertAddress(Statement &S) {
  bool ToSpace = S.take("to");
  S.choose({"u64"});
  Value *Address = S.read(1, {'u', 64});
  if (takeShared(S))
    Address = S.B.CreateBinOp(
        ToSpace ? Instruction::Sub : Instruction::Add, Address,
        S.L.readRegister(S.B, offsetof(Registers, SharedWindow)));
  else
    S.choose({"global", "local", "const"});
  S.setResult(Address);
}

static void testSpace(Statement &S) {
  IRBuilder<> &B = S.B;
  Value *Address = S.read(1, {'u', 64});
  auto IsIn = [&](size_t Start, uint64_t Bytes) {
    return B.CreateICmpULT(B.CreateSub(Address, S.L.readRegister(B, Start)),
                           B.getInt64(Bytes));
  };
  SmallVector<Value *, 4> Answers = {
      IsIn(offsetof(Registers, SharedWindow), SharedWindowBytes),
      IsIn(offsetof(Registers, LocalWindow), LocalWindowBytes),
      IsIn(offsetof(Registers, Arena), ConstantWindowBytes)};
  Answers.push_back(B.CreateNot(B.CreateOr(Answers)));
  S.setResult(
      Answers[takeShared(S) ? 0 : 1 + S.choose({"local", "const", "global"})]);
}

Opcodes MemoryOpcodes = {{"ld ldu st", transfer}, {"atom red", atomic},
                         {"membar fence", fence}, {"cp", copyAsync},
                         {"prefetch", prefetch},  {"cvta", convertAddress},
                         {"isspacep", testSpace}};

} // namespace cucheck::cpu

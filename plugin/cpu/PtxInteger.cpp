// PTX's instructions on integers, bits and predicates. Most are computed at
// more than twice their width, where nothing overflows.

#include "cpu/Ptx.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace cucheck::cpu {

static Value *widen(Statement &S, Value *V, PtxType T) {
  return S.B.CreateIntCast(V, S.B.getIntNTy(T.Bits > 16 ? 128 : 64),
                           T.isSigned());
}

static Value *readWide(Statement &S, unsigned Index, PtxType T,
                       unsigned Lane = 0) {
  return widen(S, S.readLane(Index, T, Lane), T);
}

static Value *narrow(Statement &S, Value *Wide, PtxType T,
                     bool Saturate = false) {
  if (Saturate) {
    IRBuilder<> &B = S.B;
    APInt Highest = APInt::getLowBitsSet(128, T.Bits - T.isSigned());
    APInt Lowest = T.isSigned() ? ~Highest : APInt::getZero(128);
    Wide = B.CreateSExt(Wide, B.getInt128Ty());
    Wide = B.CreateBinaryIntrinsic(Intrinsic::smax, Wide, B.getInt(Lowest));
    Wide = B.CreateBinaryIntrinsic(Intrinsic::smin, Wide, B.getInt(Highest));
  }
  return S.B.CreateTrunc(Wide, S.B.getIntNTy(T.Bits));
}

/// The type of an instruction that has neither lanes nor floats.
static PtxType takeScalar(Statement &S) {
  PtxType T = S.takeType();
  if (T.Lanes > 1 || T.isFloat())
    S.fail();
  return T;
}

static Value *distance(IRBuilder<> &B, Value *X, Value *Y) {
  return B.CreateBinaryIntrinsic(Intrinsic::abs, B.CreateSub(X, Y),
                                 B.getFalse());
}

/// X + Y or X - Y, with the carry flag as the opcode and .cc ask.
static Value *carry(Statement &S, Value *X, Value *Y, bool Subtracts) {
  IRBuilder<> &B = S.B;
  auto Op = Subtracts ? Instruction::Sub : Instruction::Add;
  bool Takes = S.Opcode.ends_with("c");
  bool Gives = S.take("cc");
  if (!Takes && !Gives)
    return B.CreateBinOp(Op, X, Y);
  Type *Wide = B.getInt128Ty();
  Value *Flag = S.L.threadAddress(B, offsetof(Thread, Carry));
  Value *Sum = B.CreateBinOp(Op, B.CreateZExt(X, Wide), B.CreateZExt(Y, Wide));
  if (Takes)
    Sum = B.CreateBinOp(
        Op, Sum,
        B.CreateZExt(onHost(B.CreateLoad(B.getInt16Ty(), Flag)), Wide));
  Value *Out = B.CreateLShr(Sum, X->getType()->getIntegerBitWidth());
  if (Gives)
    onHost(B.CreateStore(B.CreateTrunc(B.CreateAnd(Out, 1), B.getInt16Ty()),
                         Flag));
  return B.CreateTrunc(Sum, X->getType());
}

static void add(Statement &S) {
  PtxType T = takeScalar(S);
  bool Subtracts = S.Opcode.starts_with("sub");
  Value *X = S.readLane(1, T, 0);
  Value *Y = S.readLane(2, T, 0);
  S.setResult(S.take("sat")
                  ? S.B.CreateBinaryIntrinsic(Subtracts ? Intrinsic::ssub_sat
                                                        : Intrinsic::sadd_sat,
                                              X, Y)
                  : carry(S, X, Y, Subtracts));
}

static void multiply(Statement &S) {
  IRBuilder<> &B = S.B;
  enum { Low, High, Wide };
  unsigned Part = S.choose({"lo", "hi", "wide"});
  PtxType T = takeScalar(S);
  bool Is24 = S.Opcode.ends_with("24");
  auto Factor = [&](unsigned Index) {
    Value *Bits = S.readLane(Index, T, 0);
    return widen(S, Is24 ? B.CreateZExtOrTrunc(Bits, B.getIntNTy(24)) : Bits,
                 T);
  };
  Value *X = Factor(1);
  Value *Product = B.CreateMul(X, Factor(2));
  if (Part == High)
    Product = B.CreateLShr(Product, Is24 ? 16 : T.Bits);
  PtxType Result{T.Kind, Part == Wide ? 2 * T.Bits : T.Bits};
  Product = B.CreateTrunc(Product, B.getIntNTy(Result.Bits));
  S.setResult(S.Opcode.starts_with("mad")
                  ? carry(S, Product, S.read(3, Result), false)
                  : Product);
}

static void binary(Statement &S) {
  PtxType T = takeScalar(S);
  bool Signed = T.isSigned();
  auto Op = StringSwitch<Instruction::BinaryOps>(S.Opcode)
                .Case("and", Instruction::And)
                .Case("or", Instruction::Or)
                .Case("xor", Instruction::Xor)
                .Case("div", Signed ? Instruction::SDiv : Instruction::UDiv)
                .Default(Signed ? Instruction::SRem : Instruction::URem);
  Value *X = S.read(1, T);
  S.setResult(S.B.Insert(BinaryOperator::Create(Op, X, S.read(2, T))));
}

static void unary(Statement &S) {
  IRBuilder<> &B = S.B;
  Value *X = S.read(1, takeScalar(S));
  if (S.Opcode == "not")
    S.setResult(B.CreateNot(X));
  else if (S.Opcode == "neg")
    S.setResult(B.CreateNeg(X));
  else if (S.Opcode == "abs" || S.Opcode == "clz")
    S.setResult(B.CreateBinaryIntrinsic(
        S.Opcode == "abs" ? Intrinsic::abs : Intrinsic::ctlz, X, B.getFalse()));
  else
    S.setResult(B.CreateUnaryIntrinsic(
        S.Opcode == "popc" ? Intrinsic::ctpop : Intrinsic::bitreverse, X));
}

static void extreme(Statement &S) {
  PtxType T = takeScalar(S);
  Value *X = readWide(S, 1, T);
  Value *Result = S.B.CreateBinaryIntrinsic(S.Opcode == "min" ? Intrinsic::smin
                                                              : Intrinsic::smax,
                                            X, readWide(S, 2, T));
  S.setResult(narrow(S, Result, T));
}

static void sumOfDifferences(Statement &S) {
  PtxType T = takeScalar(S);
  Value *X = readWide(S, 1, T);
  Value *Distance = distance(S.B, X, readWide(S, 2, T));
  S.setResult(narrow(S, S.B.CreateAdd(Distance, readWide(S, 3, T)), T));
}

/// Operand \p Index as a count of bits, no more than \p Most, of type \p Like.
static Value *readCount(Statement &S, unsigned Index, unsigned Most,
                        Value *Like, PtxType T = Word) {
  Value *Count = S.B.CreateZExt(S.read(Index, T), S.B.getInt32Ty());
  return S.B.CreateZExt(
      S.B.CreateBinaryIntrinsic(Intrinsic::umin, Count, S.B.getInt32(Most)),
      Like->getType());
}

static void shift(Statement &S) {
  PtxType T = takeScalar(S);
  Value *X = readWide(S, 1, T);
  Value *Count = readCount(S, 2, T.Bits, X);
  X = S.Opcode == "shl" ? S.B.CreateShl(X, Count) : S.B.CreateAShr(X, Count);
  S.setResult(narrow(S, X, T));
}

static void funnelShift(Statement &S) {
  IRBuilder<> &B = S.B;
  bool Left = S.choose({"r", "l"});
  bool Clamps = S.choose({"wrap", "clamp"});
  S.choose({"b32"});
  Value *Both = S.pack({S.read(1, Word), S.read(2, Word)});
  Value *Count = Clamps ? readCount(S, 3, 32, Both)
                        : B.CreateZExt(S.read(3, {'u', 5}), Both->getType());
  S.setResult(B.CreateTrunc(Left ? B.CreateLShr(B.CreateShl(Both, Count), 32)
                                 : B.CreateLShr(Both, Count),
                            B.getInt32Ty()));
}

static void bitField(Statement &S) {
  IRBuilder<> &B = S.B;
  PtxType T = takeScalar(S);
  bool Inserts = S.Opcode == "bfi";
  Value *X = readWide(S, 1, T);
  Value *Start = readCount(S, 2 + Inserts, T.Bits, X, {'u', 8});
  Value *Length = readCount(S, 3 + Inserts, T.Bits, X, {'u', 8});
  Value *One = ConstantInt::get(X->getType(), 1);
  Value *Top = B.CreateShl(One, Length);
  Value *Mask = B.CreateSub(Top, One);
  Value *Result = nullptr;
  if (Inserts) {
    Mask = B.CreateShl(Mask, Start);
    Value *Kept = B.CreateAnd(readWide(S, 2, T), B.CreateNot(Mask));
    Result = B.CreateOr(Kept, B.CreateAnd(B.CreateShl(X, Start), Mask));
  } else {
    Result = B.CreateAnd(B.CreateAShr(X, Start), Mask);
    if (Value *Sign = T.isSigned() ? B.CreateLShr(Top, 1) : nullptr)
      Result = B.CreateSub(B.CreateXor(Result, Sign), Sign);
  }
  S.setResult(narrow(S, Result, T));
}

static void bitMask(Statement &S) {
  IRBuilder<> &B = S.B;
  PtxType Count{'u', S.choose({"wrap", "clamp"}) ? 32U : 5U};
  S.choose({"b32"});
  Value *One = B.getInt64(1);
  Value *Ones =
      B.CreateSub(B.CreateShl(One, readCount(S, 2, 32, One, Count)), One);
  S.setResult(B.CreateTrunc(B.CreateShl(Ones, readCount(S, 1, 32, One, Count)),
                            B.getInt32Ty()));
}

static void findHighest(Statement &S) {
  IRBuilder<> &B = S.B;
  PtxType T = takeScalar(S);
  Value *X = S.read(1, T);
  if (T.isSigned())
    X = B.CreateXor(X, B.CreateAShr(X, T.Bits - 1));
  Value *Result = B.CreateZExtOrTrunc(
      B.CreateBinaryIntrinsic(Intrinsic::ctlz, X, B.getFalse()),
      B.getInt32Ty());
  if (!S.take("shiftamt"))
    Result = B.CreateSub(B.getInt32(T.Bits - 1), Result);
  S.setResult(B.CreateSelect(B.CreateIsNull(X), B.getInt32(~0U), Result));
}

static void findNthSet(Statement &S) {
  S.choose({"b32"});
  S.setResult(S.L.call(S.B, "find_nth_set", S.B.getInt32Ty(),
                       {S.read(1, Word), S.read(2, Word), S.read(3, Word)}));
}

static void permute(Statement &S) {
  IRBuilder<> &B = S.B;
  S.choose({"b32"});
  Value *Source = S.pack({S.read(1, Word), S.read(2, Word)});
  SmallVector<Value *> Bytes;
  for (unsigned I = 0; I < 4; ++I) {
    Value *Selector =
        B.CreateZExt(S.readLane(3, {'u', 4, 4}, I), Source->getType());
    Value *Byte = B.CreateTrunc(
        B.CreateLShr(Source, B.CreateShl(B.CreateAnd(Selector, 7), 3)),
        B.getInt8Ty());
    Value *Plain = B.CreateIsNull(B.CreateAnd(Selector, 8));
    Bytes.push_back(B.CreateSelect(Plain, Byte, B.CreateAShr(Byte, 7)));
  }
  S.setResult(S.pack(Bytes));
}

static void lookUpLogic(Statement &S) {
  IRBuilder<> &B = S.B;
  S.choose({"b32"});
  Value *Result = B.getInt32(0);
  for (unsigned Row = 0; Row < 8; ++Row) {
    Value *Term = B.CreateSExt(S.readLane(4, {'u', 1, 8}, Row), B.getInt32Ty());
    for (unsigned I = 0; I < 3; ++I) {
      Value *X = S.read(3 - I, Word);
      Term = B.CreateAnd(Term, Row >> I & 1 ? X : B.CreateNot(X));
    }
    Result = B.CreateOr(Result, Term);
  }
  S.setResult(Result);
}

static void dotProduct(Statement &S) {
  unsigned Count = S.Opcode == "dp4a" ? 4 : 2;
  unsigned First = Count == 2 ? 2 * S.choose({"lo", "hi"}) : 0;
  PtxType Left{takeScalar(S).Kind, 32 / Count, Count};
  PtxType Right{takeScalar(S).Kind, 8, 4};
  Value *Sum = S.B.CreateZExt(S.read(3, Word), S.B.getInt64Ty());
  for (unsigned I = 0; I < Count; ++I) {
    Value *X = readWide(S, 1, Left, I);
    Sum =
        S.B.CreateAdd(Sum, S.B.CreateMul(X, readWide(S, 2, Right, First + I)));
  }
  S.setResult(narrow(S, Sum, Word));
}

static CmpInst::Predicate takeComparison(Statement &S, bool Signed) {
  static constexpr CmpInst::Predicate Unsigned[] = {
      CmpInst::ICMP_ULT, CmpInst::ICMP_ULE, CmpInst::ICMP_UGT,
      CmpInst::ICMP_UGE};
  unsigned Index =
      S.choose({"lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "eq", "ne"});
  if (Index >= 8)
    return Index == 8 ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE;
  return Signed && Index < 4 ? ICmpInst::getSignedPredicate(Unsigned[Index])
                             : Unsigned[Index % 4];
}

/// The instructions behind __vadd2, __vsetlts4 and their kin.
static void video(Statement &S) {
  IRBuilder<> &B = S.B;
  unsigned Lanes = S.Opcode.back() - '0';
  StringRef Op = S.Opcode.drop_back();
  auto TakeLanes = [&] {
    return PtxType{takeScalar(S).Kind, 32 / Lanes, Lanes};
  };
  PtxType Result = Op == "vset" ? PtxType{'u', 32 / Lanes} : TakeLanes();
  PtxType Left = TakeLanes();
  PtxType Right = TakeLanes();
  auto Test = Op == "vset" ? takeComparison(S, true) : CmpInst::ICMP_EQ;
  bool Saturates = S.take("sat");
  Value *Sum = B.CreateZExt(S.read(3, Word), B.getInt64Ty());
  SmallVector<Value *> Parts;
  for (unsigned I = 0; I < Lanes; ++I) {
    Value *X = readWide(S, 1, Left, I);
    Value *Y = readWide(S, 2, Right, I);
    Value *Part =
        Op == "vsub"       ? B.CreateSub(X, Y)
        : Op == "vabsdiff" ? distance(B, X, Y)
        : Op == "vmin"     ? B.CreateBinaryIntrinsic(Intrinsic::smin, X, Y)
        : Op == "vmax"     ? B.CreateBinaryIntrinsic(Intrinsic::smax, X, Y)
        : Op == "vset" ? B.CreateZExt(B.CreateICmp(Test, X, Y), X->getType())
                       : B.CreateAdd(X, Y);
    if (Op == "vavrg")
      Part = B.CreateAShr(
          B.CreateAdd(Part, B.CreateZExt(B.CreateIsNotNeg(Part), X->getType())),
          1);
    Sum = B.CreateAdd(Sum, Part);
    Parts.push_back(narrow(S, Part, Result, Saturates));
  }
  S.setResult(S.take("add") ? narrow(S, Sum, Word) : S.pack(Parts));
}

void setPredicates(Statement &S, Value *First, Value *Second) {
  static constexpr Instruction::BinaryOps Ops[] = {
      Instruction::And, Instruction::Or, Instruction::Xor};
  if (std::optional<unsigned> Op = S.takeOneOf({"and", "or", "xor"})) {
    Value *Other = S.read(3, Predicate);
    First = S.B.CreateBinOp(Ops[*Op], First, Other);
    Second = S.B.CreateBinOp(Ops[*Op], Second, Other);
  }
  auto [One, Two] = S.operand(0).split('|');
  S.write(One, First);
  if (!Two.empty())
    S.write(Two, Second);
}

static void compare(Statement &S) {
  PtxType Result = S.Opcode == "set" ? takeScalar(S) : Predicate;
  PtxType T = takeScalar(S);
  Value *X = S.read(1, T);
  Value *Holds =
      S.B.CreateICmp(takeComparison(S, T.isSigned()), X, S.read(2, T));
  if (S.Opcode == "set")
    S.setResult(S.B.CreateSExt(Holds, S.B.getIntNTy(Result.Bits)));
  else
    setPredicates(S, Holds, S.B.CreateNot(Holds));
}

static void move(Statement &S) { S.setResult(S.read(1, S.takeType())); }

static void select(Statement &S) {
  PtxType T = S.takeType();
  Value *Operands[] = {S.read(3, Predicate), S.read(1, T), S.read(2, T)};
  S.setResult(S.B.CreateSelect(Operands[0], Operands[1], Operands[2]));
}

static void convert(Statement &S) {
  PtxType To = takeScalar(S);
  Value *X = readWide(S, 1, takeScalar(S));
  S.setResult(narrow(S, X, To, S.take("sat")), To.isSigned());
}

Opcodes IntegerOpcodes = {
    {"add addc sub subc", add},
    {"mul mul24 mad madc mad24", multiply},
    {"and or xor div rem", binary},
    {"not neg abs clz popc brev", unary},
    {"min max", extreme},
    {"sad", sumOfDifferences},
    {"shl shr", shift},
    {"shf", funnelShift},
    {"bfe bfi", bitField},
    {"bmsk", bitMask},
    {"bfind", findHighest},
    {"fns", findNthSet},
    {"prmt", permute},
    {"lop3", lookUpLogic},
    {"dp2a dp4a", dotProduct},
    {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2", video},
    {"vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4", video},
    {"set setp", compare},
    {"mov", move},
    {"selp", select},
    {"cvt", convert}};

} // namespace cucheck::cpu

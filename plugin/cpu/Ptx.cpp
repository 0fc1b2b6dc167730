#include "cpu/Ptx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck::cpu {

static std::optional<PtxType> parseType(StringRef Name) {
  if (Name == "pred")
    return Predicate;
  unsigned Lanes = Name.consume_back("x2") ? 2 : 1;
  if (Name == "bf16")
    return PtxType{'f', 16, Lanes, Format::BF16};
  unsigned Bits = 0;
  if (Name.substr(1).getAsInteger(10, Bits) ||
      !is_contained({8U, 16U, 32U, 64U}, Bits) || Bits * Lanes > 64 ||
      !StringRef("busf").contains(Name[0]))
    return std::nullopt;
  Format Encoding = Name[0] == 's'   ? Format::S64
                    : Name[0] != 'f' ? Format::U64
                    : Bits == 16     ? Format::F16
                    : Bits == 32     ? Format::F32
                                     : Format::F64;
  return PtxType{Name[0], Bits, Lanes, Encoding};
}

std::optional<unsigned> Statement::takeOneOf(ArrayRef<StringRef> Choices) {
  for (StringRef &Modifier : Modifiers)
    if (const StringRef *Found = find(Choices, Modifier);
        Found != Choices.end()) {
      Modifiers.erase(&Modifier);
      return Found - Choices.begin();
    }
  return std::nullopt;
}

unsigned Statement::choose(ArrayRef<StringRef> Choices) {
  std::optional<unsigned> Index = takeOneOf(Choices);
  Failed |= !Index;
  return Index.value_or(0);
}

void Statement::ignore(ArrayRef<StringRef> Choices) {
  // That of a cache level, such as L2::128B, goes by its start.
  erase_if(Modifiers, [&](StringRef Modifier) {
    return is_contained(Choices, Modifier.split("::").first);
  });
}

PtxType Statement::takeType() {
  for (StringRef &Modifier : Modifiers)
    if (std::optional<PtxType> T = parseType(Modifier)) {
      Modifiers.erase(&Modifier);
      return *T;
    }
  fail();
  return {};
}

bool Statement::hasFloatType() const {
  return any_of(Modifiers, [](StringRef Modifier) {
    return parseType(Modifier).value_or(Word).isFloat();
  });
}

StringRef Statement::operand(unsigned Index) {
  Failed |= Index >= size();
  return Index < size() ? Operands[Index] : "";
}

static std::optional<uint64_t> parseLiteral(StringRef Text, PtxType T) {
  uint64_t Bits = 0;
  double Number = 0;
  if (Text == "WARP_SZ")
    return 32;
  if (Text.consume_front_insensitive("0f") ||
      Text.consume_front_insensitive("0d")) {
    if (Text.size() * 4 != T.width() || Text.getAsInteger(16, Bits))
      return std::nullopt;
    return Bits;
  }
  if (T.isFloat()) {
    if (T.Bits < 32 || Text.starts_with_insensitive("0x") ||
        Text.getAsDouble(Number))
      return std::nullopt;
    return T.Bits == 64 ? bit_cast<uint64_t>(Number)
                        : bit_cast<uint32_t>(static_cast<float>(Number));
  }
  bool IsNegative = Text.consume_front("-");
  Text.consume_back("U");
  if (Text.getAsInteger(0, Bits))
    return std::nullopt;
  return IsNegative ? -Bits : Bits;
}

Value *Statement::read(StringRef Operand, PtxType T) {
  IntegerType *Bits = B.getIntNTy(T.width());
  Operand = Operand.trim();
  if (Operand.consume_front("!"))
    return B.CreateNot(read(Operand, T));
  if (Operand.starts_with("{")) {
    SmallVector<StringRef, 4> Parts = ptx::elementsOf(Operand);
    SmallVector<Value *> Values;
    auto Each = static_cast<unsigned>(T.width() / Parts.size());
    for (StringRef Part : Parts)
      Values.push_back(read(Part, {'b', std::max(Each, 1U)}));
    return B.CreateZExtOrTrunc(pack(Values), Bits);
  }
  Value *Found = nullptr;
  if (AllocaInst *Register = Names.lookup(Operand))
    Found = B.CreateLoad(B.getInt64Ty(), Register);
  else if (std::optional<uint64_t> Literal = parseLiteral(Operand, T))
    Found = B.getInt64(*Literal);
  else if (Operand.consume_front("%"))
    Found = readSpecialRegister(*this, Operand);
  Failed |= !Found;
  return Found ? B.CreateZExtOrTrunc(Found, Bits) : PoisonValue::get(Bits);
}

Value *Statement::readLane(unsigned Index, PtxType T, unsigned Lane) {
  Value *All = read(Index, T);
  return B.CreateTrunc(Lane ? B.CreateLShr(All, Lane * T.Bits) : All,
                       B.getIntNTy(T.Bits));
}

void Statement::write(StringRef Operand, Value *Bits, bool Signed) {
  Operand = Operand.trim();
  if (Operand.starts_with("{")) {
    SmallVector<StringRef, 4> Parts = ptx::elementsOf(Operand);
    unsigned Each = Bits->getType()->getIntegerBitWidth() / Parts.size();
    for (auto [Index, Part] : enumerate(Parts))
      write(Part, B.CreateTrunc(B.CreateLShr(Bits, Index * Each),
                                B.getIntNTy(std::max(Each, 1U))));
  } else if (AllocaInst *Register = Names.lookup(Operand)) {
    B.CreateStore(B.CreateIntCast(Bits, B.getInt64Ty(), Signed), Register);
  } else if (Operand != "_") {
    fail();
  }
}

Value *Statement::pack(ArrayRef<Value *> Lanes) {
  unsigned Each = Lanes.front()->getType()->getIntegerBitWidth();
  Type *All = B.getIntNTy(Each * Lanes.size());
  Value *Result = B.CreateZExt(Lanes.front(), All);
  for (size_t I = 1; I < Lanes.size(); ++I)
    Result =
        B.CreateOr(Result, B.CreateShl(B.CreateZExt(Lanes[I], All), I * Each));
  return Result;
}

static std::string spellingOf(const ptx::Statement &S) {
  std::string Text = S.What == ptx::Statement::Directive ? "." : "";
  Text += S.Opcode;
  for (StringRef Modifier : S.Modifiers)
    Text += "." + Modifier.str();
  return S.What == ptx::Statement::Label ? Text + ":" : Text;
}

static bool translate(Statement &S) {
  for (Opcodes &Table : {S.hasFloatType() ? FloatOpcodes : Opcodes(),
                         IntegerOpcodes, MemoryOpcodes, ThreadOpcodes})
    for (const Opcode &Row : Table)
      if (is_contained(split(Row.Names, ' '), S.Opcode)) {
        Row.Translate(S);
        return S.succeeded();
      }
  return false;
}

namespace {

class Translator {
public:
  Translator(Lowering &L, CallBase &Call) : L(L), Call(Call), B(&Call) {}

  void bind(ArrayRef<Value *> Operands) {
    for (auto [Index, Operand] : enumerate(Operands)) {
      Numbered.push_back(declare("$" + std::to_string(Index)));
      if (Operand)
        B.CreateStore(toBits(Operand), Numbered.back());
    }
  }

  std::optional<std::string> run(const ptx::Program &Parsed) {
    for (const ptx::Statement &S : Parsed.Statements)
      if (!run(S))
        return spellingOf(S);
    return std::nullopt;
  }

  void replaceCall() {
    Type *T = Call.getType();
    if (T->isStructTy()) {
      Value *All = PoisonValue::get(T);
      for (auto [Index, Member] : enumerate(T->subtypes()))
        All = B.CreateInsertValue(All, result(Index, Member), Index);
      Call.replaceAllUsesWith(All);
    } else if (!T->isVoidTy()) {
      Call.replaceAllUsesWith(result(0, T));
    }
    Call.eraseFromParent();
  }

private:
  Type *integerFor(Type *T) {
    return B.getIntNTy(L.M.getDataLayout().getTypeSizeInBits(T));
  }

  Value *toBits(Value *V) {
    Value *Bits = B.CreateBitOrPointerCast(V, integerFor(V->getType()));
    return B.CreateIntCast(Bits, B.getInt64Ty(), isa<ConstantInt>(V));
  }

  Value *result(unsigned Index, Type *T) {
    Value *Bits = B.CreateLoad(B.getInt64Ty(), Numbered[Index]);
    return B.CreateBitOrPointerCast(B.CreateZExtOrTrunc(Bits, integerFor(T)),
                                    T);
  }

  AllocaInst *declare(StringRef Name) {
    BasicBlock &Entry = Call.getFunction()->front();
    return Scopes.back()[Name] =
               IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(B.getInt64Ty());
  }

  bool declareAll(const ptx::Statement &S) {
    for (StringRef Item : S.Operands) {
      auto [Name, Range] = Item.split('<');
      unsigned Count = 0;
      if (Range.consumeInteger(10, Count))
        declare(Name);
      for (unsigned I = 0; I < Count; ++I)
        declare((Name + Twine(I)).str());
    }
    return S.Modifiers.size() == 1 && parseType(S.Modifiers.front());
  }

  bool run(const ptx::Statement &Parsed) {
    switch (Parsed.What) {
    case ptx::Statement::Instruction:
      return runInstruction(Parsed);
    case ptx::Statement::Directive:
      return Parsed.Opcode == "reg" && declareAll(Parsed);
    case ptx::Statement::OpenScope:
      Scopes.push_back(Scopes.back());
      return true;
    case ptx::Statement::CloseScope:
      Scopes.pop_back();
      return !Scopes.empty();
    default:
      return false;
    }
  }

  bool runInstruction(const ptx::Statement &Parsed) {
    Statement S(L, B, Scopes.back(), Parsed);
    if (!Parsed.Guard.empty())
      B.SetInsertPoint(SplitBlockAndInsertIfThen(
          S.read(Parsed.Guard, Predicate), Call.getIterator(), false));
    bool Succeeded = translate(S);
    B.SetInsertPoint(&Call);
    return Succeeded;
  }

  Lowering &L;
  CallBase &Call;
  IRBuilder<> B;
  std::vector<PtxRegisters> Scopes{1};
  SmallVector<AllocaInst *> Numbered;
};

} // namespace

std::optional<std::string> translatePtx(Lowering &L, CallBase &Call,
                                        StringRef Text,
                                        ArrayRef<Value *> Operands) {
  auto IsTooWide = [&](Type *T) {
    return T->isSized() && L.M.getDataLayout().getTypeSizeInBits(T) > 64;
  };
  ptx::Program Parsed(Text);
  Type *Result = Call.getType();
  if (any_of(Result->isStructTy() ? Result->subtypes() : Result, IsTooWide) ||
      any_of(Call.getFunctionType()->params(), IsTooWide)) {
    const auto *First = find_if(Parsed.Statements, [](auto &S) {
      return S.What == ptx::Statement::Instruction;
    });
    return First == Parsed.Statements.end() ? "" : spellingOf(*First);
  }

  Translator T(L, Call);
  T.bind(Operands);
  std::optional<std::string> Refused = T.run(Parsed);
  if (!Refused)
    T.replaceCall();
  return Refused;
}

} // namespace cucheck::cpu

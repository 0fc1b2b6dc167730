// The effects of inline PTX.

#include "device/model/PtxEffects.h"
#include "device/model/PtxReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cucheck {

static bool computes(const ptx::Statement &S) {
  return S.is({"add",  "sub",  "mul",   "fma",   "mad",   "div",
               "rcp",  "sqrt", "rsqrt", "ex2",   "lg2",   "neg",
               "abs",  "min",  "max",   "cvt",   "set",   "setp",
               "dp4a", "mma",  "wmma",  "wgmma", "vadd",  "vsub",
               "vmad", "vmin", "vmax",  "vset",  "vset2", "vset4"}) ||
         (S.is({"atom", "red", "redux"}) && S.has({"add", "min", "max"}));
}

/// Whether \p Parsed has a scope or a branch that continues in another asm
/// string, or a label that another may branch to.
static bool isFragment(const ptx::Program &Parsed) {
  int Depth = 0;
  for (const ptx::Statement &S : Parsed.Statements) {
    Depth += (S.What == ptx::Statement::OpenScope) -
             (S.What == ptx::Statement::CloseScope);
    auto IsTarget = [&](const ptx::Statement &Other) {
      return Other.What == ptx::Statement::Label &&
             is_contained(S.Operands, Other.Opcode);
    };
    if (Depth < 0 || (S.What == ptx::Statement::Label && !Depth) ||
        (S.is({"bra", "brx"}) && none_of(Parsed.Statements, IsTarget)))
      return true;
  }
  return Depth;
}

/// Recognises  mov.b32 {low, high}, $1;  cvt.f32.f16 $0, low;
static uint32_t usedBitsOf(ArrayRef<const ptx::Statement *> Code) {
  if (Code.size() != 2 || !Code[0]->is({"mov"}) || !Code[1]->is({"cvt"}) ||
      Code[0]->Operands.size() != 2 || Code[1]->Operands.size() != 2)
    return ~0U;
  auto Halves = ptx::elementsOf(Code[0]->Operands[0]);
  StringRef Converted = Code[1]->Operands[1];
  if (Halves.size() != 2 || !is_contained(Halves, Converted))
    return ~0U;
  return Halves[0] == Converted ? 0xffff : 0xffff0000;
}

/// CUDA's headers write all arithmetic on half and bfloat16 as inline PTX.
static std::optional<FloatOperation>
floatOperationOf(const CallBase &Call, ArrayRef<const ptx::Statement *> Code) {
  using enum abi::FloatFormat;
  bool HasHalf = false, HasBFloat = false, TakesInteger = false;
  StringRef Name;
  for (const ptx::Statement &S : make_pointee_range(Code)) {
    auto IsInteger = [](StringRef Type) {
      return Type.size() > 1 && is_contained("su", Type[0]) && isDigit(Type[1]);
    };
    bool Converts = S.is({"cvt"}) && S.Modifiers.size() > 1;
    if (S.is({"set", "mma", "wmma", "wgmma"}) ||
        S.has({"e4m3x2", "e5m2x2", "tf32"}) ||
        (Converts && IsInteger(S.Modifiers.end()[-2])))
      return std::nullopt;
    TakesInteger |= Converts && IsInteger(S.Modifiers.back());
    HasHalf |= S.has({"f16", "f16x2"});
    HasBFloat |= S.has({"bf16", "bf16x2"});
    bool IsMain = S.is({"ex2", "lg2", "rcp", "sqrt", "rsqrt"});
    if (computes(S) && (IsMain || Name.empty() || Name == "cvt"))
      Name = S.Opcode;
  }
  abi::FloatFormat Short = HasHalf == HasBFloat ? Unknown
                           : HasHalf            ? Half
                                                : BFloat;
  abi::FloatFormat Pair = Short == Unknown ? Unknown
                          : HasHalf        ? HalfPair
                                           : BFloatPair;
  Type *T = Call.getType();
  abi::FloatFormat Result = T->isFloatTy()       ? Float
                            : T->isDoubleTy()    ? Double
                            : T->isIntegerTy(16) ? Short
                            : T->isIntegerTy(32) ? Pair
                                                 : Unknown;
  if (Result == Unknown || (HasHalf && HasBFloat))
    return std::nullopt;
  return FloatOperation{Name.str(), Result, TakesInteger ? Unknown : Short,
                        TakesInteger ? Unknown : Pair};
}

/// The headers shuffle a half with  shfl.sync.MODE.b32 $0, $1, $2, $3, $4;
static void readShuffle(const CallBase &Call, const ptx::Statement &S,
                        Effects &Found) {
  SmallVector<Value *> Known = ptx::initialOperands(Call), Given;
  for (StringRef Text : drop_begin(S.Operands)) {
    bool IsNamed = Text.consume_front("$");
    int64_t Number = 0;
    if (Text.getAsInteger(0, Number))
      return;
    Given.push_back(!IsNamed
                        ? ConstantInt::get(Type::getInt32Ty(Call.getContext()),
                                           static_cast<uint32_t>(Number))
                    : static_cast<size_t>(Number) < Known.size() ? Known[Number]
                                                                 : nullptr);
  }
  if (Given.size() != 4 || is_contained(Given, nullptr) ||
      any_of(drop_begin(Given),
             [](Value *V) { return !V->getType()->isIntegerTy(32); }))
    return;
  Found.InWarp = warpOperationOf(S);
  Found.Shuffle = {Given[0], Given[1], Given[2]};
  Found.LaneMask = Given[3];
}

Effects effectsOfAssembly(const CallBase &Call) {
  ptx::Program Parsed(cast<InlineAsm>(Call.getCalledOperand())->getAsmString());
  Effects Found;
  PtxReader Reader(Call.getContext(), ptx::initialOperands(Call), Found);
  SmallVector<const ptx::Statement *> Code;
  bool HasOpaqueLoad = false;
  SmallVector<StringRef> Labels;
  for (const ptx::Statement &S : Parsed.Statements) {
    bool IsOpaque = !Reader.read(S);
    if (S.What == ptx::Statement::Label)
      Labels.push_back(S.Opcode);
    if (S.What != ptx::Statement::Instruction)
      continue;
    Found.HasLoop |= S.is({"bra"}) && !S.Operands.empty() &&
                     is_contained(Labels, S.Operands.front());
    Code.push_back(&S);
    addOpcodeEffects(S, IsOpaque, Found);
    HasOpaqueLoad |= IsOpaque && S.is({"ld"}) && !S.has({"shared"});
    Found.ReadsGridBarrier |= any_of(S.Operands, [](StringRef Operand) {
      return Operand == "%envreg1" || Operand == "%envreg2";
    });
  }
  Reader.finish();
  auto Any = [&](function_ref<bool(const ptx::Statement &)> Test) {
    return any_of(make_pointee_range(Code), Test);
  };

  // A loop in the asm may poll with any kind of load.
  Found.HasOpaquePoll |=
      HasOpaqueLoad && Any([](auto &S) { return S.is({"bra"}); });
  Found.Computes = Any(computes) && !Any(movesOperands);
  if (Found.Computes && Found.Accesses.empty() && !Found.IsOpaque)
    Found.Arithmetic = floatOperationOf(Call, Code);
  Found.UsedBits = usedBitsOf(Code);
  if (Call.getType()->isIntOrPtrTy() && Found.Accesses.empty())
    Found.Mapped = Reader.mappedTo("$0");
  Found.IsFragment = isFragment(Parsed);
  Found.ConvertsToShared =
      Call.arg_size() == 1 &&
      !Any([](auto &S) { return !S.is({"cvta", "cvt"}); }) &&
      Any([](auto &S) { return S.has({"to"}) && S.has({"shared"}); });
  if (Code.size() != 1 || !Code.front()->Guard.empty())
    return Found;

  const ptx::Statement &Only = *Code.front();
  Found.IsSingleLoad = Only.is({"ld"});
  if (Only.is({"shfl"}) && Only.has({"sync"}) && !Only.Operands.empty())
    readShuffle(Call, Only, Found);
  Found.IsExit = Only.is({"exit"});
  Found.IsActiveMask = Found.ReadsActiveMask;
  if (Only.is({"bar", "barrier"}) && Only.has({"sync"}) &&
      !Only.has({"warp"}) &&
      ArrayRef(Only.Operands) == ArrayRef<StringRef>("0"))
    Found.Barrier = Sync::Block;
  // A thread learns nothing from an update whose result it ignores.
  if (Only.is({"atom"}) && Call.use_empty())
    Found.Barrier = Sync::None;
  if (Found.Barrier != Sync::Other && syncOf(Only) == Sync::Other)
    Found.Steps.clear();
  return Found;
}

} // namespace cucheck

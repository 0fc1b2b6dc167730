#include "ast/warnings/Variables.h"

#include "ast/Syntax.h"
#include "ast/warnings/ApiCall.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::APSInt;

namespace cucheck::warnings {

/// The object whose value \p S takes, or to which it takes a const reference.
static const Expr *readBy(const Stmt &S) {
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&S))
    return Size->isArgumentType() ? nullptr : Size->getArgumentExpr();
  const auto *Cast = dyn_cast<CastExpr>(&S);
  bool Reads =
      Cast &&
      (Cast->getCastKind() == CK_LValueToRValue ||
       Cast->getCastKind() == CK_ToVoid ||
       (Cast->getCastKind() == CK_NoOp && Cast->getType().isConstQualified()));
  return Reads ? Cast->getSubExpr() : nullptr;
}

/// The integers that \p S reads from a stream or a string.
static SmallVector<const Expr *, 2> inputsOf(const Stmt &S) {
  SmallVector<const Expr *, 2> Inputs;
  const auto *Call = dyn_cast<CallExpr>(&S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee ||
      (Callee->getOverloadedOperator() != OO_GreaterGreater &&
       !is_contained({"scanf", "fscanf", "sscanf"}, identifierOf(Callee))) ||
      !isLibraryDecl(*Callee))
    return Inputs;
  for (const Expr *Argument : Call->arguments()) {
    const Expr *Object =
        Argument->isLValue() ? Argument : addressedBy(Argument);
    if (Object && Object->getType()->isIntegerType())
      Inputs.push_back(Object);
  }
  return Inputs;
}

void Variables::scan(const FunctionDecl &Function) {
  // A name escapes unless a node above it accounts for it.
  llvm::DenseMap<const Stmt *, Use> Accounted;
  auto Account = [&](const Expr *E, Use How) {
    while (E) {
      E = E->IgnoreParens();
      Accounted[E] = How;
      const auto *Member = dyn_cast<MemberExpr>(E);
      E = Member && !Member->isArrow() &&
                  !Member->getBase()->getType()->isUnionType()
              ? Member->getBase()
              : nullptr;
    }
  };
  auto Visit = [&](const Stmt &S) {
    Account(readBy(S), Use::Read);
    const auto *Binary = dyn_cast<BinaryOperator>(&S);
    Account(writtenBy(S), Binary && Binary->getOpcode() == BO_Assign
                              ? Use::Assigned
                              : Use::Stepped);
    if (std::optional<ApiCall> Call = ApiCall::match(S); Call && Call->Out)
      Account(addressedBy(Call->Out), Use::Assigned);
    for (const Expr *Input : inputsOf(S))
      Account(Input, Use::Assigned);
    if (Binary && Binary->getOpcode() == BO_Assign)
      if (const VarDecl *Variable = variableOf(Binary->getLHS()))
        Uses[Variable].Assigned = Binary->getRHS();

    const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&S));
    Use How = Accounted.lookup_or(&S, Use::Escaped);
    if (Variable && How != Use::Read) {
      Changes &Seen = Uses[Variable];
      Seen = {std::max(Seen.Strongest, How), Seen.Count + 1, S.getBeginLoc(),
              Seen.Assigned};
    }
  };
  forEachNode(Function, Visit);
}

Variables::Use Variables::strongestUse(const VarDecl &Variable) {
  QualType Type = Variable.getType();
  if (Type->isReferenceType() || Type.isVolatileQualified())
    return Use::Escaped;
  if (Type.isConstQualified())
    return Use::Read;
  const auto *Function = dyn_cast<FunctionDecl>(Variable.getDeclContext());
  // Structured bindings and captures are changed under other names.
  if (!Function || !Variable.hasLocalStorage() || Variable.isInitCapture() ||
      isa<DecompositionDecl>(Variable))
    return Use::Escaped;
  if (Scanned.insert(Function).second)
    scan(*Function);
  return Uses.lookup(&Variable).Strongest;
}

bool Variables::isSettled(const Expr &Name) {
  const VarDecl *Variable = variableOf(&Name);
  if (!Variable || escapes(*Variable))
    return false;
  SourceLocation Last = Uses.lookup(Variable).Last;
  return isFixed(*Variable) ||
         (Last.isValid() && Name.getBeginLoc().isValid() &&
          Context.getSourceManager().isBeforeInTranslationUnit(
              Last, Name.getBeginLoc()));
}

const Expr *Variables::definitionOf(const Expr *E) {
  const VarDecl *Variable = variableOf(E);
  if (!Variable || isa<ParmVarDecl>(Variable) || escapes(*Variable))
    return nullptr;
  const Expr *Value = Variable->getAnyInitializer();
  if (!isFixed(*Variable)) {
    Changes Seen = Uses.lookup(Variable);
    Value = !Value && Seen.Count == 1 ? Seen.Assigned : nullptr;
  }
  if (const auto *List = dyn_cast_or_null<InitListExpr>(Value))
    if (List->getNumInits() == 1 && List->getType()->isScalarType())
      Value = List->getInit(0);
  // `int n = n;` defines nothing.
  auto IsItself = [&](const Stmt &S) {
    const auto *Name = dyn_cast<DeclRefExpr>(&S);
    return Name && Name->getDecl() == Variable;
  };
  return Value && !Value->isValueDependent() && !anyNode(Value, IsItself)
             ? Value
             : nullptr;
}

std::optional<APSInt> Variables::fold(const BinaryOperator &E) {
  std::optional<APSInt> Left = constant(E.getLHS());
  std::optional<APSInt> Right = constant(E.getRHS());
  if (E.isLogicalOp()) {
    bool Decides = E.getOpcode() == BO_LOr;
    for (const std::optional<APSInt> &Side : {Left, Right})
      if (Side && Side->getBoolValue() == Decides)
        return APSInt::get(Decides);
    return Left && Right ? std::optional(APSInt::get(!Decides)) : std::nullopt;
  }
  if (!Left || !Right)
    return std::nullopt;
  // Wide enough for any result, which the caller wraps to its type.
  unsigned Width = 2 * std::max(Left->getBitWidth(), Right->getBitWidth()) + 2;
  APSInt A(Left->extend(Width), false), B(Right->extend(Width), false);
  bool CanShift = B >= 0 && B < Left->getBitWidth();
  switch (E.getOpcode()) {
  case BO_Add:
    return A + B;
  case BO_Sub:
    return A - B;
  case BO_Mul:
    return A * B;
  case BO_Div:
    return B != 0 ? std::optional(A / B) : std::nullopt;
  case BO_Rem:
    return B != 0 ? std::optional(A % B) : std::nullopt;
  case BO_Shl:
    return CanShift ? std::optional(A << B.getZExtValue()) : std::nullopt;
  case BO_Shr:
    return CanShift ? std::optional(A >> B.getZExtValue()) : std::nullopt;
  case BO_And:
    return A & B;
  case BO_Or:
    return A | B;
  case BO_LT:
    return APSInt::get(A < B);
  case BO_GT:
    return APSInt::get(A > B);
  case BO_LE:
    return APSInt::get(A <= B);
  case BO_GE:
    return APSInt::get(A >= B);
  case BO_EQ:
    return APSInt::get(A == B);
  case BO_NE:
    return APSInt::get(A != B);
  default:
    return std::nullopt;
  }
}

std::optional<APSInt> Variables::fold(const Expr &E) {
  if (Expr::EvalResult Result; E.EvaluateAsInt(Result, Context))
    return Result.Val.getInt();
  if (const auto *Cast = dyn_cast<CastExpr>(&E)) {
    std::optional<APSInt> Value = constant(Cast->getSubExpr());
    if (Value && Cast->getCastKind() == CK_IntegralToBoolean)
      return APSInt::get(Value->getBoolValue());
    return Cast->getCastKind() == CK_LValueBitCast ? std::nullopt : Value;
  }
  if (const auto *Binary = dyn_cast<BinaryOperator>(&E))
    return fold(*Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(&E)) {
    std::optional<APSInt> Value = constant(Unary->getSubExpr());
    if (Value && Unary->getOpcode() == UO_LNot)
      return APSInt::get(Value->isZero());
    return std::nullopt;
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(&E))
    if (std::optional<APSInt> Test = constant(Choice->getCond()))
      return constant(Test->isZero() ? Choice->getFalseExpr()
                                     : Choice->getTrueExpr());
  if (const auto *Member = dyn_cast<MemberExpr>(&E))
    if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
      if (auto Value = dimension(Member->getBase(), Field->getFieldIndex()))
        return APSInt::getUnsigned(*Value);
  return constant(definitionOf(&E));
}

std::optional<APSInt> Variables::constant(const Expr *E) {
  constexpr unsigned MaxDepth = 64;
  if (!E || E->isValueDependent() || E->getType().isNull() ||
      !E->getType()->isIntegralOrEnumerationType() || Depth == MaxDepth)
    return std::nullopt;
  if (auto Known = Constants.find(E); Known != Constants.end())
    return Known->second;
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  std::optional<APSInt> Value = fold(*E->IgnoreParens());
  if (Value)
    Value = APSInt(Value->extOrTrunc(Context.getIntWidth(E->getType())),
                   E->getType()->isUnsignedIntegerOrEnumerationType());
  return Constants[E] = Value;
}

std::optional<uint64_t> Variables::amount(const Expr *E) {
  std::optional<APSInt> Value = constant(E);
  return Value && !Value->isNegative() ? Value->tryZExtValue() : std::nullopt;
}

std::optional<uint64_t> Variables::dimension(const Expr *E, unsigned Axis) {
  constexpr unsigned MaxCopies = 16;
  for (unsigned Copies = 0;
       Copies < MaxCopies && E &&
       identifierOf(E->getType()->getAsRecordDecl()) == "dim3";
       ++Copies) {
    E = E->IgnoreParenCasts();
    const auto *Construction = dyn_cast<CXXConstructExpr>(E);
    if (!Construction)
      E = definitionOf(E);
    else if (Construction->getConstructor()->isCopyOrMoveConstructor())
      E = Construction->getArg(0);
    else if (Construction->getNumArgs() == 3 && Axis < 3)
      return amount(Construction->getArg(Axis));
    else
      break;
  }
  return std::nullopt;
}

} // namespace cucheck::warnings

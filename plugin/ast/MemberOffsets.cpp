// Recognises pointer arithmetic that is meant to leave a member of a struct, as
// that of `container_of` is.

#include "ast/Describe.h"

#include "ast/Syntax.h"

using namespace clang;

namespace cucheck {

/// The form that offsetof had before compilers knew it: `&((T *)0)->member`.
static bool isMemberOfNull(const Stmt &S) {
  const auto *Member = dyn_cast<MemberExpr>(&S);
  const auto *Zero =
      Member && Member->isArrow()
          ? dyn_cast<IntegerLiteral>(Member->getBase()->IgnoreParenCasts())
          : nullptr;
  return Zero && Zero->getValue().isZero();
}

/// Whether an offsetof goes into \p S, also by way of a variable.
static bool containsOffsetOf(const Stmt *S, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 16;
  if (!S || Depth > MaxDepth)
    return false;
  if (isa<OffsetOfExpr>(S) || isMemberOfNull(*S))
    return true;
  if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    if (const auto *Variable = dyn_cast<VarDecl>(Name->getDecl()))
      return !isa<ParmVarDecl>(Variable) &&
             containsOffsetOf(Variable->getAnyInitializer(), Depth + 1);
    const auto *Constant = dyn_cast<EnumConstantDecl>(Name->getDecl());
    return Constant && containsOffsetOf(Constant->getInitExpr(), Depth + 1);
  }
  return llvm::any_of(S->children(), [&](const Stmt *Part) {
    return containsOffsetOf(Part, Depth + 1);
  });
}

static bool pointsToBytes(QualType Type) {
  QualType Pointee = Type->getPointeeType();
  return !Pointee.isNull() &&
         (Pointee->isCharType() || Pointee->isStdByteType());
}

/// Whether \p Pointer is cast to bytes, here or where its variable is declared.
static bool isCastToBytes(const Expr &Pointer) {
  const Expr *Bare = Pointer.IgnoreParenImpCasts();
  if (const VarDecl *Variable = variableOf(Bare);
      Variable && !isa<ParmVarDecl>(Variable) && Variable->getInit())
    Bare = Variable->getInit()->IgnoreParenImpCasts();
  return isa<ExplicitCastExpr>(Bare) && pointsToBytes(Bare->getType());
}

/// Whether \p Operator moves a pointer by an offsetof, or steps back through
/// what has been cast to bytes for the purpose.
static bool stepsByMemberOffset(const BinaryOperator &Operator) {
  BinaryOperatorKind Kind = Operator.getOpcode();
  bool Subtracts = Kind == BO_Sub || Kind == BO_SubAssign;
  if (!Operator.getType()->isPointerType() ||
      !(Subtracts || Kind == BO_Add || Kind == BO_AddAssign))
    return false;
  const Expr *Pointer = Operator.getLHS();
  const Expr *Number = Operator.getRHS();
  if (!Pointer->getType()->isPointerType())
    std::swap(Pointer, Number);
  return containsOffsetOf(Number) || (Subtracts && isCastToBytes(*Pointer));
}

const Expr *stepBackToRecord(const CastExpr &Cast) {
  QualType Pointee = Cast.getType()->getPointeeType();
  if (!isa<ExplicitCastExpr>(Cast) || Pointee.isNull() ||
      !Pointee->isRecordType())
    return nullptr;
  const auto *Step =
      dyn_cast<BinaryOperator>(Cast.getSubExpr()->IgnoreParenCasts());
  return Step && Step->getOpcode() == BO_Sub && Step->getType()->isPointerType()
             ? Step
             : nullptr;
}

/// Whether \p S is such a step, but for casts and further steps.
static bool isStepOutOfMember(const Stmt *S) {
  const auto *Pointer = dyn_cast_or_null<Expr>(S);
  if (!Pointer || Pointer->getType().isNull() ||
      !Pointer->getType()->isPointerType())
    return false;
  if (const auto *Cast = dyn_cast<CastExpr>(Pointer))
    return stepBackToRecord(*Cast) || isStepOutOfMember(Cast->getSubExpr());
  if (const auto *Operator = dyn_cast<BinaryOperator>(Pointer);
      Operator && stepsByMemberOffset(*Operator))
    return true;
  return isa<ParenExpr, BinaryOperator>(Pointer) &&
         llvm::any_of(Pointer->children(), isStepOutOfMember);
}

bool locatesStepOutOfMember(const Expr &E) {
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&E);
      Element && containsOffsetOf(Element->getIdx()))
    return true;
  return isStepOutOfMember(&E) || llvm::any_of(E.children(), isStepOutOfMember);
}

} // namespace cucheck

// gcc lets an array of run-time size be zeroed, as in `int a[n] = {0}`. Clang
// generates code for that, but refuses to parse it. So the array has one
// element while its initializer is parsed, and then gets its own type back.

#include "ast/Tokens.h"

#include "clang/Sema/Scope.h"

using namespace clang;

namespace cucheck {

/// Whether nothing but a zero comes before the closing brace.
static bool holdsOnlyZero(Lookahead Ahead) {
  Token Next = Ahead.next();
  if ((Next.is(tok::numeric_constant) &&
       StringRef(Next.getLiteralData(), Next.getLength())
           .trim("0.fFuUlL")
           .empty()) ||
      (Next.is(tok::raw_identifier) &&
       is_contained({"false", "NULL", "nullptr"}, Next.getRawIdentifier())))
    Next = Ahead.next();
  return Next.is(tok::r_brace);
}

/// The array of run-time size whose initializer begins with \p Brace, or null.
static VarDecl *arrayBefore(const Token &Brace, Sema &S) {
  const SourceManager &Sources = S.getSourceManager();
  for (Decl *D : S.getCurScope()->decls()) {
    auto *Variable = dyn_cast<VarDecl>(D);
    if (!Variable || !Variable->getType()->isVariableArrayType())
      continue;
    Lookahead Ahead(Variable->getEndLoc(), S);
    if (Ahead.next().is(tok::equal) &&
        Ahead.next().getLocation() ==
            Sources.getSpellingLoc(Brace.getLocation()))
      return Variable;
  }
  return nullptr;
}

void ArrayZeroer::afterToken(const Token &Read, Sema &S) {
  ASTContext &Context = S.Context;
  if (Array && (Array->hasInit() || Array->isInvalidDecl())) {
    auto *Zeros = new (Context)
        InitListExpr(Context, Array->getLocation(), {}, Array->getEndLoc());
    Zeros->setType(OwnType);
    Array->setType(OwnType);
    std::exchange(Array, nullptr)->setInit(Zeros);
  }
  if (Read.isNot(tok::l_brace) || !S.getLangOpts().CPlusPlus ||
      !S.CurContext->isFunctionOrMethod() || S.CurContext->isDependentContext())
    return;
  VarDecl *Found = arrayBefore(Read, S);
  QualType Element =
      Found ? Context.getBaseElementType(Found->getType()) : QualType();
  if (!Found || !Element.isTrivialType(Context) ||
      !holdsOnlyZero(Lookahead(Read.getLocation(), S)))
    return;
  Array = Found;
  OwnType = Found->getType();
  Found->setType(Context.getConstantArrayType(
      Element, llvm::APInt(32, 1), nullptr, ArraySizeModifier::Normal, 0));
}

} // namespace cucheck

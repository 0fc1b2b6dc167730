// Whether the program provides for a call's failure, which is then no bug.

#include "ast/warnings/Checks.h"

#include "clang/AST/ParentMap.h"

using namespace clang;

namespace cucheck::warnings {

static bool mayFetchError(const ValueDecl &D) {
  StringRef Name = identifierOf(&D);
  return Name == "cudaGetLastError" || Name == "cudaPeekAtLastError" ||
         isUnseenFunction(D);
}

/// Whether a caller of the function may fetch the error that it leaves.
static bool callerMayFetch(const Scope &In) {
  auto IsOwn = [&](const ValueDecl &D) {
    return D.getCanonicalDecl() == In.Function.getCanonicalDecl();
  };
  return any_of(In.Unit.functions(), [&](const FunctionDecl *Caller) {
    return Caller != &In.Function && In.Unit.reaches(*Caller, IsOwn) &&
           In.Unit.reaches(*Caller, mayFetchError);
  });
}

bool mayBeHandled(const CallExpr &Call, const Scope &In) {
  ParentMap Parents(In.Function.getBody());
  const Stmt *User = Parents.getParentIgnoreParens(&Call);
  if (isa_and_nonnull<FullExpr>(User))
    User = Parents.getParentIgnoreParens(User);
  if (!Call.getType()->isVoidType() &&
      isa_and_nonnull<Expr, DeclStmt, ReturnStmt>(User))
    return true;

  // In a loop, what is written before the call also comes after it.
  const Stmt *First = &Call;
  for (const Stmt *S = &Call; S; S = Parents.getParent(S))
    if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S))
      First = S;
  bool IsAfter = false;
  bool Fetches = anyNode(In.Function.getBody(), [&](const Stmt &S) {
    IsAfter |= &S == First;
    // An object that is made earlier is destroyed later.
    return (IsAfter || isa<CXXConstructExpr, LambdaExpr>(S)) &&
           any_of(mentionsOf(S), [&](const ValueDecl *D) {
             return In.Unit.reaches(*D, mayFetchError);
           });
  });
  return Fetches || callerMayFetch(In);
}

bool mayBeGuarded(const CallExpr &Call, ArrayRef<uint64_t> Amounts,
                  const Scope &In) {
  auto IsAmount = [&](const Stmt &S) {
    const auto *E = dyn_cast<Expr>(&S);
    std::optional<uint64_t> Value = In.Values.amount(E);
    // Tests against a plain 0 or cudaSuccess are everywhere.
    bool IsPlainZero = Value == 0U && !isa<BinaryOperator>(E) && !variableOf(E);
    return Value && !IsPlainZero && is_contained(Amounts, *Value);
  };
  auto Tests = [&](const Expr *Condition) {
    return !In.Values.constant(Condition) && anyNode(Condition, IsAmount);
  };
  auto IsCall = [&](const Stmt &S) { return &S == &Call; };

  bool Guarded = false;
  anyNode(In.Function.getBody(), [&](const Stmt &S) {
    if (const auto *If = dyn_cast<IfStmt>(&S))
      Guarded |= Tests(If->getCond()) && !anyNode(If->getCond(), IsCall);
    else if (const auto *Case = dyn_cast<CaseStmt>(&S))
      Guarded |= IsAmount(*Case->getLHS());
    else if (const auto *For = dyn_cast<ForStmt>(&S))
      Guarded |= Tests(For->getCond()) && anyNode(For, IsCall);
    else if (const auto *While = dyn_cast<WhileStmt>(&S))
      Guarded |= Tests(While->getCond()) && anyNode(While, IsCall);
    else if (const auto *Choice = dyn_cast<ConditionalOperator>(&S))
      Guarded |=
          Tests(Choice->getCond()) && !anyNode(Choice->getCond(), IsCall);
    return IsCall(S);
  });
  return Guarded;
}

} // namespace cucheck::warnings

// Builds a call that evaluates its arguments in gcc's order.
//
//   object().f(a(), b())   becomes   o = object(); y = b(); x = a(); o.f(x, y)
//
// The steps are a PseudoObjectExpr, and the names its opaque values.

#ifndef CUCHECK_AST_REVERSEDCALL_H
#define CUCHECK_AST_REVERSEDCALL_H

namespace clang {
class ASTContext;
class Expr;
} // namespace clang

namespace cucheck {

/// Returns \p E itself unless it is a call or a construction in which the order
/// can matter. \p E is not changed.
clang::Expr *reverseArguments(clang::Expr &E, clang::ASTContext &Context);

} // namespace cucheck

#endif

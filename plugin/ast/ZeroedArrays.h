// gcc lets an array of run-time size be zeroed, as in `int a[n] = {0}`. Clang
// generates code for that, but refuses to parse it. So the array has one
// element while its initializer is parsed, and then gets its own type back.

#ifndef CUCHECK_AST_ZEROEDARRAYS_H
#define CUCHECK_AST_ZEROEDARRAYS_H

#include "clang/Sema/Sema.h"

namespace cucheck {

class ArrayZeroer {
public:
  /// \p Read is the token that the parser is being given.
  void afterToken(const clang::Token &Read, clang::Sema &S);

private:
  clang::VarDecl *Array = nullptr;
  clang::QualType OwnType;
};

} // namespace cucheck

#endif

// Recognises pointer arithmetic that is meant to leave a member of a struct, as
// that of `container_of` is.

#ifndef CUCHECK_AST_MEMBEROFFSETS_H
#define CUCHECK_AST_MEMBEROFFSETS_H

#include "clang/AST/Expr.h"

namespace cucheck {

/// Whether the IR may give such a step the position of \p E. That is the step's
/// own, or that of the expression which goes through the resulting pointer.
bool locatesStepOutOfMember(const clang::Expr &E);

/// The subtraction whose result \p Cast turns into a pointer to a struct, or
/// null.
const clang::Expr *stepBackToRecord(const clang::CastExpr &Cast);

} // namespace cucheck

#endif

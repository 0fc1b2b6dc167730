// Gives __host__ and __device__ the looser rules that they have with nvcc.

#ifndef CUCHECK_AST_EXECUTIONSPACES_H
#define CUCHECK_AST_EXECUTIONSPACES_H

#include "clang/Sema/Sema.h"

namespace cucheck {

/// \p Read is the token that the parser is being given.
void relaxExecutionSpaces(const clang::Token &Read, clang::Sema &S);

} // namespace cucheck

#endif

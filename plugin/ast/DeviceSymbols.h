// Treats const device variables, and the kernels of other files, as nvcc does.

#ifndef CUCHECK_AST_DEVICESYMBOLS_H
#define CUCHECK_AST_DEVICESYMBOLS_H

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"

#include <memory>

namespace cucheck {

/// The consumer must run before code generation: it changes declarations.
std::unique_ptr<clang::ASTConsumer>
createSymbolMender(clang::CompilerInstance &Compiler);

} // namespace cucheck

#endif

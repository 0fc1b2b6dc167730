// Treats const device variables, and the kernels of other files, as nvcc does.

#ifndef CUCHECK_AST_DEVICESYMBOLS_H
#define CUCHECK_AST_DEVICESYMBOLS_H

#include "clang/AST/ASTConsumer.h"

#include <memory>

namespace cucheck {

/// The consumer must run before code generation: it changes declarations.
std::unique_ptr<clang::ASTConsumer> createSymbolMender();

} // namespace cucheck

#endif

// Adjusts declarations and tokens as they are parsed, so that clang accepts
// what nvcc and gcc accept.

#ifndef CUCHECK_AST_LENIENCY_H
#define CUCHECK_AST_LENIENCY_H

#include "clang/AST/ASTConsumer.h"

#include <memory>

namespace cucheck {

std::unique_ptr<clang::ASTConsumer> createDeclarationAdjuster();

} // namespace cucheck

#endif

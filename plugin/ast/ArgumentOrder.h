// Has host code evaluate a call's arguments from right to left, as gcc does on
// x86-64. Clang goes from left to right, which would give a seeded
// make_float2(rand(), rand()) other values than it has with nvcc.

#ifndef CUCHECK_AST_ARGUMENTORDER_H
#define CUCHECK_AST_ARGUMENTORDER_H

#include "clang/AST/ASTConsumer.h"

#include <memory>

namespace cucheck {

/// It must be the last consumer before code generation, and needs
/// addArgumentOrderPasses().
std::unique_ptr<clang::ASTConsumer> createArgumentOrderer();

} // namespace cucheck

#endif

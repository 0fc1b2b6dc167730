// Gives CUDA_API_PER_THREAD_DEFAULT_STREAM the effect that it has with nvcc.

#ifndef CUCHECK_AST_DEFAULTSTREAM_H
#define CUCHECK_AST_DEFAULTSTREAM_H

#include "clang/Frontend/CompilerInstance.h"

namespace cucheck {

std::unique_ptr<clang::ASTConsumer>
createStreamChooser(clang::CompilerInstance &Compiler);

} // namespace cucheck

#endif

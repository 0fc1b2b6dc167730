// Finds the folders that hold libraries' headers, and so not the user's code.

#ifndef CUCHECK_AST_LIBRARIES_H
#define CUCHECK_AST_LIBRARIES_H

#include "common/SourceFacts.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"

namespace cucheck {

/// Adds the system include folders to \p Facts now. The consumer adds those of
/// CUB, Thrust and their kin once they are included, wherever they are. It must
/// come before the consumers that ask.
std::unique_ptr<clang::ASTConsumer>
findLibraries(clang::CompilerInstance &Compiler,
              std::shared_ptr<SourceFacts> Facts);

} // namespace cucheck

#endif

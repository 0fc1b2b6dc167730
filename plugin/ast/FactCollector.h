// Fills in SourceFacts while the source is parsed.

#ifndef CUCHECK_AST_FACTCOLLECTOR_H
#define CUCHECK_AST_FACTCOLLECTOR_H

#include "common/SourceFacts.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"

namespace cucheck {

/// The consumer must run before code generation: it annotates declarations.
std::unique_ptr<clang::ASTConsumer>
createFactCollector(clang::CompilerInstance &Compiler,
                    std::shared_ptr<SourceFacts> Facts);

} // namespace cucheck

#endif

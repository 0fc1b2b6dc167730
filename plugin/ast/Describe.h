// Turns AST nodes into source facts.

#ifndef CUCHECK_AST_DESCRIBE_H
#define CUCHECK_AST_DESCRIBE_H

#include "common/SourceFacts.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace cucheck {

/// Describes \p Type without its array dimensions and qualifiers.
TypeFacts describeElement(clang::QualType Type,
                          const clang::ASTContext &Context);

VariableFacts describeVariable(const clang::ValueDecl &Variable);

/// The pointers among the parameters of \p Kernel, members included.
FunctionFacts
describeKernel(const clang::FunctionDecl &Kernel,
               llvm::function_ref<bool(const clang::Decl &)> IsLibrary);

ArgumentFacts describeArgument(const clang::Expr &Argument,
                               const clang::ASTContext &Context);

/// Describes the Thrust vector whose member function is called.
ArgumentFacts describeVector(const clang::CXXMemberCallExpr &Call);

/// Describes the pointer that an allocator is asked to set.
ArgumentFacts describeTarget(const clang::Expr &Argument,
                             const clang::ASTContext &Context);

} // namespace cucheck

#endif

// Small questions about statements and expressions.

#ifndef CUCHECK_AST_SYNTAX_H
#define CUCHECK_AST_SYNTAX_H

#include "ast/Describe.h"

#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"

namespace cucheck {

/// Whether \p Test holds for \p Root or a node within it. Parents come first.
bool anyNode(const clang::Stmt *Root,
             llvm::function_ref<bool(const clang::Stmt &)> Test);
void forEachNode(const clang::Stmt *Root,
                 llvm::function_ref<void(const clang::Stmt &)> Visit);
/// Those of its body, and of a constructor's initialisers.
void forEachNode(const clang::FunctionDecl &Function,
                 llvm::function_ref<void(const clang::Stmt &)> Visit);

/// Empty for a null pointer, an operator or a constructor.
llvm::StringRef identifierOf(const clang::NamedDecl *D);

bool isInCudaRuntimeHeader(const clang::Decl &D);

/// Whether \p D comes from a system header or from the CUDA runtime's headers.
bool isLibraryDecl(const clang::Decl &D);

/// The name of the library function that \p Call calls, or "".
llvm::StringRef libraryCallee(const clang::CallExpr &Call);

/// The variable that \p E names, through parentheses and implicit casts.
const clang::VarDecl *variableOf(const clang::Expr *E);

/// The same, and also the object of a property, as in `threadIdx.x`.
const clang::VarDecl *variableWithin(const clang::Stmt &S);

/// Whether \p Variable, which may be null, is threadIdx or blockIdx.
bool isThreadIndex(const clang::VarDecl *Variable);

/// Where the IR places \p E. That of a macro's argument is where it is written.
clang::PresumedLoc positionOf(const clang::Expr &E,
                              const clang::SourceManager &Sources);

/// \p E without parentheses and casts from one pointer type to another.
const clang::Expr *stripPointerCasts(const clang::Expr *E);

/// The operand, if \p E is `&operand` under any pointer casts.
const clang::Expr *addressedBy(const clang::Expr *E);

/// The pointer, if \p E is a pointer plus or minus an integer.
const clang::Expr *offsetPointer(const clang::Expr *E);

/// The pointer or array that is dereferenced to reach \p Object, or null.
const clang::Expr *pointerBehind(const clang::Expr *Object);

/// The operand that \p S assigns, increments or decrements, or null.
const clang::Expr *writtenBy(const clang::Stmt &S);

/// The objects that \p S loads, stores or copies.
llvm::SmallVector<const clang::Expr *, 2>
objectsAccessedBy(const clang::Stmt &S);

/// The element type if \p Object is a std::vector or a std::array.
clang::QualType containerElement(const clang::Expr &Object);

/// 0 if \p Type has no constant size.
uint64_t bytesIn(clang::QualType Type, const clang::ASTContext &Context);

/// \p E as it is written, if that is short enough for a message; or "".
std::string spelling(const clang::Expr &E, const clang::ASTContext &Context);

/// For messages: a pointer without its casts, or a type, in quotes.
std::string quote(const clang::Expr &Pointer, const clang::ASTContext &Context);
std::string quote(clang::QualType Type, const clang::ASTContext &Context);

} // namespace cucheck

#endif

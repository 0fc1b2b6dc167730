// The user's functions in a translation unit, and what they may call.

#ifndef CUCHECK_AST_WARNINGS_PROGRAM_H
#define CUCHECK_AST_WARNINGS_PROGRAM_H

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace cucheck::warnings {

/// Tests a function or enumerator or member that code refers to.
using DeclTest = llvm::function_ref<bool(const clang::ValueDecl &)>;

class Program {
public:
  explicit Program(clang::ASTContext &Context);

  /// The definitions, with lambdas and instantiations but not templates.
  auto functions() const { return llvm::make_first_range(Mentions); }

  bool hasMain() const;

  /// Whether any of the user's functions refers to something that passes.
  bool mentions(DeclTest Test) const;

  /// Whether \p Start passes, or what it refers to, directly or through the
  /// user's other functions.
  bool reaches(const clang::ValueDecl &Start, DeclTest Test) const;

private:
  llvm::MapVector<const clang::FunctionDecl *,
                  llvm::SmallSetVector<const clang::ValueDecl *, 8>>
      Mentions;
};

/// The functions, enumerators and members that \p S itself refers to.
llvm::SmallVector<const clang::ValueDecl *, 2> mentionsOf(const clang::Stmt &S);

/// Whether \p D has one of \p Names, or is a function that calls one itself, as
/// a library's wrapper does.
bool isOrCalls(const clang::ValueDecl &D,
               llvm::ArrayRef<llvm::StringRef> Names);

/// Whether \p D is a function of the user's that is defined elsewhere.
bool isUnseenFunction(const clang::ValueDecl &D);

} // namespace cucheck::warnings

#endif

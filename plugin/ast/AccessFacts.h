// Describes each access in device code as the source writes it: the pointer
// that it goes through, and what its index is computed from. Reports use that
// to name the pointer, and to give a hint only where the source supports it.

#ifndef CUCHECK_AST_ACCESSFACTS_H
#define CUCHECK_AST_ACCESSFACTS_H

#include "common/SourceFacts.h"

#include "clang/AST/Expr.h"

namespace cucheck {

class AccessDescriber {
public:
  /// Adds to \p Facts.Accesses. An index is followed into the functions that
  /// were described before.
  void describe(const clang::FunctionDecl &Function, SourceFacts &Facts);

private:
  /// A comparison that keeps a variable below a limit in a range of the source.
  struct Limit {
    const clang::BinaryOperator *Test;
    clang::SourceRange Covers;
  };
  struct Trace;

  void noteLimits(const clang::Stmt &S, const clang::FunctionDecl &Function);

  /// What each variable is assigned, and what each function returns.
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<const clang::Expr *, 1>>
      Values;
  llvm::StringMap<std::string> Paths;
  /// For the function that is being described.
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<Limit, 1>> Limits;
};

} // namespace cucheck

#endif

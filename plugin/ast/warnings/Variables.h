// How local variables and pointers are used, and the constants that follow.

#ifndef CUCHECK_AST_WARNINGS_VARIABLES_H
#define CUCHECK_AST_WARNINGS_VARIABLES_H

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

namespace cucheck::warnings {

class Variables {
public:
  explicit Variables(const clang::ASTContext &Context) : Context(Context) {}

  /// Whether \p Variable keeps the value that it starts with.
  bool isFixed(const clang::VarDecl &Variable) {
    return strongestUse(Variable) == Use::Read;
  }

  /// Whether \p Variable is at most stepped: by `++`, `+=` and their like.
  bool isOnlyStepped(const clang::VarDecl &Variable) {
    return strongestUse(Variable) <= Use::Stepped;
  }

  /// Whether anything but an assignment or allocation by name can change it.
  bool escapes(const clang::VarDecl &Variable) {
    return strongestUse(Variable) == Use::Escaped;
  }

  /// Whether \p Name is a variable that only code above it changes.
  bool isSettled(const clang::Expr &Name);

  /// The one value that the variable named by \p E is ever given, or null.
  const clang::Expr *definitionOf(const clang::Expr *E);

  /// The value of \p E, taking fixed variables for constants.
  std::optional<llvm::APSInt> constant(const clang::Expr *E);

  /// The same, unless it is negative.
  std::optional<uint64_t> amount(const clang::Expr *E);

  /// Component \p Axis of the dim3 \p E.
  std::optional<uint64_t> dimension(const clang::Expr *E, unsigned Axis);

private:
  enum class Use { Read, Stepped, Assigned, Escaped };

  struct Changes {
    Use Strongest = Use::Read;
    unsigned Count = 0;
    clang::SourceLocation Last;
    /// The right side of the last plain assignment.
    const clang::Expr *Assigned = nullptr;
  };

  Use strongestUse(const clang::VarDecl &Variable);
  void scan(const clang::FunctionDecl &Function);
  std::optional<llvm::APSInt> fold(const clang::Expr &E);
  std::optional<llvm::APSInt> fold(const clang::BinaryOperator &E);

  const clang::ASTContext &Context;
  llvm::DenseSet<const clang::FunctionDecl *> Scanned;
  llvm::DenseMap<const clang::VarDecl *, Changes> Uses;
  llvm::DenseMap<const clang::Expr *, std::optional<llvm::APSInt>> Constants;
  unsigned Depth = 0;
};

//===-- Dereferences.cpp --------------------------------------------------===//

struct Dereference {
  const clang::Expr *Pointer;
  /// The access: within the callee, if a function of the user's makes it.
  const clang::Stmt *Access;
};

using PointerTest = llvm::function_ref<bool(const clang::Expr *)>;

/// The pointers that pass \p IsWanted and through which \p S itself surely
/// reads or writes. A call or a launch counts if the callee's access is behind
/// nothing but tests of indices.
llvm::SmallVector<Dereference, 2> dereferencesBy(const clang::Stmt &S,
                                                 Variables &Values,
                                                 PointerTest IsWanted,
                                                 unsigned CallDepth = 0);

} // namespace cucheck::warnings

#endif

// The arguments of a call of the CUDA runtime, by what they are for.

#ifndef CUCHECK_AST_WARNINGS_APICALL_H
#define CUCHECK_AST_WARNINGS_APICALL_H

#include "clang/AST/Expr.h"

namespace cucheck::warnings {

/// An argument that the function does not have is null.
struct ApiCall {
  const clang::CallExpr *Node = nullptr;
  llvm::StringRef Name = {};

  /// Receives a new allocation.
  const clang::Expr *Out = nullptr;
  const clang::Expr *To = nullptr;
  const clang::Expr *From = nullptr;
  const clang::Expr *Symbol = nullptr;
  /// In bytes: of the whole, or of one row if IsPitched.
  const clang::Expr *Size = nullptr;
  const clang::Expr *Offset = nullptr;
  const clang::Expr *Direction = nullptr;
  const clang::Expr *Value = nullptr;
  const clang::Expr *Grid = nullptr;
  const clang::Expr *Block = nullptr;
  const clang::Expr *SharedBytes = nullptr;
  bool IsPitched = false;

  /// Matches the functions that allocate, copy, fill or launch.
  static std::optional<ApiCall> match(const clang::Stmt &S);

  /// Whether the first parameter of that function receives an allocation.
  static bool isAllocator(llvm::StringRef Name);
};

} // namespace cucheck::warnings

#endif

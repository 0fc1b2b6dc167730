// What each pointer in a function points to on every path: a forward analysis
// of its control-flow graph. Where paths disagree, nothing is known.

#ifndef CUCHECK_AST_WARNINGS_POINTERFLOW_H
#define CUCHECK_AST_WARNINGS_POINTERFLOW_H

#include "ast/warnings/Variables.h"

#include "clang/Analysis/CFG.h"

#include <map>

namespace cucheck::warnings {

enum class Space {
  Unknown,
  /// Null, or never given a value.
  Unset,
  Device,
  Managed,
  Pinned,
  /// Variables, and memory from malloc, new or a std::vector.
  Pageable,
};

struct Target {
  Space Where = Space::Unknown;
  /// The object, if there is just one: a variable, the vector that owns it, or
  /// the call or new-expression that made it.
  const clang::VarDecl *Variable = nullptr;
  const clang::VarDecl *Owner = nullptr;
  const clang::Expr *Allocation = nullptr;
  bool AtStart = false;

  bool isSameObject(const Target &Other) const {
    return Where == Other.Where && Variable == Other.Variable &&
           Owner == Other.Owner && Allocation == Other.Allocation;
  }
  bool operator==(const Target &) const = default;
};

class PointerFlow {
public:
  PointerFlow(const clang::FunctionDecl &Function, Variables &Values);

  /// The statements and subexpressions that can be evaluated, in source order.
  llvm::ArrayRef<const clang::Stmt *> statements() const { return Statements; }

  Target targetOf(const clang::Expr *Pointer) const;

private:
  /// A variable, or null for `this`, and then members.
  using Path = llvm::SmallVector<const clang::ValueDecl *, 2>;
  using State = std::map<Path, Target>;

  void solve(const clang::CFG &Graph);
  bool canTake(const clang::CFGBlock &Block, unsigned Successor) const;
  void transfer(const clang::Stmt &S, State &Known);
  void declare(const clang::VarDecl &Variable, State &Known) const;
  void store(const clang::Expr &Object, const Target &Value,
             State &Known) const;
  void forgetShared(State &Known) const;
  bool isShared(const Path &Name) const;
  Target addressOf(const clang::Expr *Object) const;
  Target resultOf(const clang::CallExpr &Call) const;

  Variables &Values;
  llvm::DenseMap<const clang::Expr *, Target> Loads;
  llvm::DenseSet<const clang::Stmt *> Reached;
  std::vector<const clang::Stmt *> Statements;
};

} // namespace cucheck::warnings

#endif

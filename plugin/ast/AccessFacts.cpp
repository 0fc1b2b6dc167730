#include "ast/AccessFacts.h"

#include "ast/Syntax.h"

#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace cucheck {

/// The pointer, array or container that \p Object is reached through, or null.
static const Expr *containerOf(const Expr *Object) {
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(Object->IgnoreParens());
  return Call && llvm::is_contained({OO_Subscript, OO_Call},
                                    Call->getOperator())
             ? Call->getArg(0)
             : pointerBehind(Object);
}

/// \p Pointer without its casts and offsets: `m->data` for `&m->data[i] + 1`.
static const Expr *withoutOffsets(const Expr *Pointer) {
  Pointer = stripPointerCasts(Pointer);
  const Expr *Object =
      Pointer->getType()->isArrayType() ? Pointer : addressedBy(Pointer);
  const Expr *Next = Object                ? containerOf(Object)
                     : writtenBy(*Pointer) ? writtenBy(*Pointer)
                                           : offsetPointer(Pointer);
  return Next ? withoutOffsets(Next) : Object ? Object : Pointer;
}

/// Whether \p Object is like `m->cols`, which usually holds a size, not data.
static bool isMemberOfVariable(const Expr *Object) {
  const auto *Member = dyn_cast<MemberExpr>(Object->IgnoreParenImpCasts());
  return Member ? isMemberOfVariable(Member->getBase())
                : isa<DeclRefExpr, CXXThisExpr>(Object->IgnoreParenImpCasts());
}

/// `i <= n` or `i > n`, unlike `i <= n - 1`, probably lets one too many pass.
static bool includesLimit(const BinaryOperator &Test) {
  auto IsSum = [](const Expr *Side) {
    const auto *Sum = dyn_cast<BinaryOperator>(Side->IgnoreParenImpCasts());
    return Sum && Sum->isAdditiveOp();
  };
  return llvm::is_contained({BO_LE, BO_GT}, Test.getOpcode()) &&
         !IsSum(Test.getLHS()) && !IsSum(Test.getRHS());
}

/// Follows an address back to all that it is computed from, whatever the order
/// of the assignments.
struct AccessDescriber::Trace {
  const AccessDescriber &Known;
  SourceLocation Access;
  bool UsesThread = false;
  /// The array that a part of the index is read from.
  const Expr *Data = nullptr;
  const BinaryOperator *Test = nullptr;
  llvm::SmallPtrSet<const Decl *, 8> Seen = {};
  unsigned Budget = 256;

  void followParts(const Expr &E) {
    for (const Stmt *Part : E.children())
      follow(dyn_cast_if_present<Expr>(Part));
  }

  void followAddress(const Expr *Object) {
    Object = Object->IgnoreParenImpCasts();
    const auto *Member = dyn_cast<MemberExpr>(Object);
    Member && !Member->isArrow() ? followAddress(Member->getBase())
                                 : followParts(*Object);
  }

  void follow(const Expr *E) {
    if (!E || !Budget || E->getType().isNull() ||
        isa<UnaryExprOrTypeTraitExpr, LambdaExpr>(E))
      return;
    --Budget;
    E = E->IgnoreParenImpCasts();
    if (const VarDecl *Variable = variableWithin(*E))
      return followVariable(*Variable);
    if (const Expr *Object = addressedBy(E))
      return followAddress(Object);
    if (E->getType()->isArrayType()) {
      followAddress(E);
    } else if (E->isGLValue() && containerOf(E)) {
      if (!Data && !E->getType()->isPointerType() && !isMemberOfVariable(E))
        Data = withoutOffsets(containerOf(E));
    } else if (const auto *Call = dyn_cast<CallExpr>(E)) {
      followCall(*Call);
    } else {
      followParts(*E);
    }
  }

  void followValues(const Decl &D) {
    if (auto Found = Known.Values.find(D.getCanonicalDecl());
        Found != Known.Values.end())
      for (const Expr *Value : Found->second)
        follow(Value);
  }

  void followVariable(const VarDecl &Variable) {
    if (!Seen.insert(&Variable).second)
      return;
    bool UsedThread = std::exchange(UsesThread, isThreadIndex(&Variable));
    if (Variable.isLocalVarDecl())
      follow(Variable.getInit());
    followValues(Variable);
    if (auto Found = Known.Limits.find(&Variable); Found != Known.Limits.end())
      for (const Limit &Each : Found->second)
        if (Each.Covers.fullyContains(Access) &&
            (includesLimit(*Each.Test) || (UsesThread && !Test)))
          Test = Each.Test;
    UsesThread |= UsedThread;
  }

  void followCall(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    if (Callee && Known.Values.contains(Callee->getCanonicalDecl())) {
      followParts(Call);
      if (Seen.insert(Callee).second)
        followValues(*Callee);
    } else if (libraryCallee(Call) == "thread_rank") {
      UsesThread = true;
    } else if (!Data && Call.getType()->isIntegerType() && Call.getNumArgs() &&
               Call.getArg(0)->getType()->isPointerType()) {
      Data = withoutOffsets(Call.getArg(0)); // As for __ldg and atomicAdd.
    }
  }
};

void AccessDescriber::noteLimits(const Stmt &S, const FunctionDecl &Function) {
  const Expr *Condition = nullptr;
  const Stmt *Then = &S;
  if (const auto *If = dyn_cast<IfStmt>(&S))
    Condition = If->getCond(), Then = If->getThen();
  else if (const auto *For = dyn_cast<ForStmt>(&S))
    Condition = For->getCond();
  else if (const auto *While = dyn_cast<WhileStmt>(&S))
    Condition = While->getCond();
  else if (const auto *Choice = dyn_cast<ConditionalOperator>(&S))
    Condition = Choice->getCond();
  // `if (i >= n) return;` limits all that follows.
  const auto *Block = dyn_cast<CompoundStmt>(Then);
  bool Leaves = isa<ReturnStmt, BreakStmt, ContinueStmt>(
      Block && Block->size() == 1 ? Block->body_back() : Then);
  const SourceManager &Sources = Function.getASTContext().getSourceManager();
  forEachNode(Condition, [&](const Stmt &Part) {
    const auto *Test = dyn_cast<BinaryOperator>(&Part);
    if (!Test || !Test->isRelationalOp() ||
        llvm::is_contained({BO_LT, BO_LE}, Test->getOpcode()) == Leaves)
      return;
    SourceRange Covers(Sources.getExpansionLoc(Test->getBeginLoc()),
                       Sources.getExpansionLoc(Leaves ? Function.getEndLoc()
                                                      : Then->getEndLoc()));
    forEachNode(Test->getLHS(), [&](const Stmt &Name) {
      if (const VarDecl *Variable = variableWithin(Name))
        Limits[Variable].push_back({Test, Covers});
    });
  });
}

void AccessDescriber::describe(const FunctionDecl &Function,
                               SourceFacts &Facts) {
  Limits.clear();
  forEachNode(Function, [&](const Stmt &S) {
    noteLimits(S, Function);
    if (const auto *Return = dyn_cast<ReturnStmt>(&S))
      Values[Function.getCanonicalDecl()].push_back(Return->getRetValue());
    else if (const auto *Assignment = dyn_cast<BinaryOperator>(&S))
      if (const VarDecl *Variable = variableOf(writtenBy(S)))
        Values[Variable].push_back(Assignment->getRHS());
  });

  const ASTContext &Context = Function.getASTContext();
  const SourceManager &Sources = Context.getSourceManager();
  auto Text = [&](const Expr *E) { return E ? spelling(*E, Context) : ""; };
  // \p At is where the IR places the access. \p Object is an lvalue, or else
  // \p Pointer itself.
  auto Add = [&](const Expr &At, const Expr *Object, const Expr *Pointer) {
    PresumedLoc Where = positionOf(At, Sources);
    if (!Pointer || Where.isInvalid())
      return;
    Trace Index{*this, Sources.getExpansionLoc(At.getExprLoc())};
    Object == Pointer ? Index.follow(Pointer) : Index.followAddress(Object);
    std::string Lines =
        Text(withoutOffsets(Pointer)) + "\n" + Text(Index.Data) + "\n" +
        Text(Index.Test) + "\n" +
        (Index.Data         ? "d"
         : Index.UsesThread ? "t"
                            : "") +
        (Index.Test && includesLimit(*Index.Test) ? "i\n" : "\n");
    auto [Path, IsNew] = Paths.try_emplace(Where.getFilename());
    if (IsNew)
      Path->second = normalizePath(Where.getFilename());
    Facts.Accesses[{Path->second, Where.getLine(), Where.getColumn()}].insert(
        Lines);
  };
  forEachNode(Function, [&](const Stmt &S) {
    const auto *E = dyn_cast<Expr>(&S);
    if (!E || E->isInstantiationDependent())
      return;
    SmallVector<const Expr *, 2> Objects = objectsAccessedBy(S);
    for (const Expr *Object : Objects)
      Add(isa<CastExpr>(S) ? *Object->IgnoreParens() : *E, Object,
          containerOf(Object));
    // What a library's function accesses is reported at its call.
    const auto *Call = dyn_cast<CallExpr>(&S);
    if (Objects.empty() && Call && Call->getDirectCallee() &&
        isLibraryDecl(*Call->getDirectCallee()))
      for (const Expr *Argument : Call->arguments())
        Add(*E, Argument,
            Argument->isGLValue()                  ? containerOf(Argument)
            : Argument->getType()->isPointerType() ? Argument
                                                   : nullptr);
  });
}

} // namespace cucheck

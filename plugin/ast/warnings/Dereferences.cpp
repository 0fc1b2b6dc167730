// Finds where memory is read or written through a pointer.

#include "ast/warnings/Variables.h"

#include "ast/Syntax.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;

namespace cucheck::warnings {

/// How many leading pointer arguments a library function reads or writes.
static unsigned accessedArguments(const CallExpr &Call) {
  StringRef Name = libraryCallee(Call);
  if (Name.empty() || isa<CXXMethodDecl>(Call.getDirectCallee()))
    return 0;
  if (Call.getDirectCallee()->isInStdNamespace())
    return llvm::StringSwitch<unsigned>(Name)
        .Cases({"accumulate", "count", "fill", "fill_n", "find"}, 1)
        .Cases({"generate", "iota", "max_element", "min_element"}, 1)
        .Cases({"reverse", "sort"}, 1)
        .Cases({"copy", "copy_n", "equal", "transform"}, 3)
        .Default(0);
  if (!Call.getDirectCallee()
           ->getDeclContext()
           ->getRedeclContext()
           ->isTranslationUnit())
    return 0;
  if (!Name.consume_back("_block"))
    Name.consume_back("_system");
  return llvm::StringSwitch<unsigned>(Name)
      .Cases({"memset", "fread", "fwrite", "qsort", "strlen", "__ldg"}, 1)
      .Cases({"memcpy", "memmove", "memcmp", "strcpy", "strcmp"}, 2)
      .Cases({"atomicAdd", "atomicSub", "atomicInc", "atomicDec"}, 1)
      .Cases({"atomicMin", "atomicMax", "atomicExch", "atomicCAS"}, 1)
      .Cases({"atomicAnd", "atomicOr", "atomicXor"}, 1)
      .Default(0);
}

namespace {

/// Searches the callee of one call for an access through one of its arguments.
class CalleeSearch {
public:
  CalleeSearch(const CallExpr &Call, const FunctionDecl &Callee,
               const ParmVarDecl &Parameter, Variables &Values, unsigned Depth)
      : Call(Call), Callee(Callee), Parameter(Parameter), Values(Values),
        Depth(Depth) {}

  const Stmt *run() {
    if (Values.isOnlyStepped(Parameter))
      visit(Callee.getBody());
    return Found;
  }

private:
  /// Whether \p Pointer is computed from the parameter.
  bool isDerived(const Expr *Pointer) {
    for (unsigned Steps = 0; Pointer && Steps < MaxSteps; ++Steps) {
      Pointer = stripPointerCasts(Pointer);
      if (variableOf(Pointer) == &Parameter)
        return true;
      if (!Pointer->getType()->isPointerType() &&
          !Pointer->getType()->isArrayType())
        return false;
      if (const Expr *Object = addressedBy(Pointer))
        Pointer = pointerBehind(Object);
      else if (Pointer->getType()->isArrayType())
        Pointer = pointerBehind(Pointer);
      else if (const Expr *Base = offsetPointer(Pointer))
        Pointer = Base;
      else
        Pointer = Values.definitionOf(Pointer);
    }
    return false;
  }

  /// The value that the call gives the parameter that \p E names.
  std::optional<llvm::APSInt> argumentFor(const Expr *E) {
    const auto *Named = dyn_cast_or_null<ParmVarDecl>(variableOf(E));
    if (!Named || Named->getDeclContext() != &Callee || !Values.isFixed(*Named))
      return std::nullopt;
    return Values.constant(Call.getArg(Named->getFunctionScopeIndex()));
  }

  std::optional<bool> outcomeOf(const Expr *Test) {
    if (!Test || isDerived(Test))
      return true;
    Test = Test->IgnoreParenImpCasts();
    if (const auto *Not = dyn_cast<UnaryOperator>(Test);
        Not && Not->getOpcode() == UO_LNot) {
      std::optional<bool> Opposite = outcomeOf(Not->getSubExpr());
      return Opposite ? std::optional(!*Opposite) : std::nullopt;
    }
    if (const auto *Compare = dyn_cast<BinaryOperator>(Test);
        Compare && Compare->isEqualityOp() && isDerived(Compare->getLHS()) &&
        Compare->getRHS()->isNullPointerConstant(
            Callee.getASTContext(), Expr::NPC_ValueDependentIsNotNull))
      return Compare->getOpcode() == BO_NE;
    std::optional<llvm::APSInt> Value = Values.constant(Test);
    if (!Value)
      Value = argumentFor(Test);
    return Value ? std::optional(!Value->isZero()) : std::nullopt;
  }

  /// Whether \p E varies with the thread or with a loop, and not with data.
  bool isIndex(const Expr *E, unsigned Steps = 0) {
    bool Varies = false;
    bool UsesData =
        Steps == MaxSteps || anyNode(E, [&](const Stmt &S) {
          const auto *Part = dyn_cast<Expr>(&S);
          const VarDecl *Variable = variableWithin(S);
          if (isThreadIndex(Variable))
            Varies = true;
          else if (Variable && Variable->isLocalVarDecl() && !Varies)
            Varies = Values.isFixed(*Variable)
                         ? isIndex(Values.definitionOf(Part), Steps + 1)
                         : Values.isOnlyStepped(*Variable);
          return Part && pointerBehind(Part);
        });
    return Varies && !UsesData;
  }

  /// Whether \p Test only keeps indices in range, so that some will pass.
  bool isIndexTest(const Expr *Test) {
    const auto *Binary = dyn_cast<BinaryOperator>(Test->IgnoreParenImpCasts());
    if (Binary && Binary->isLogicalOp())
      return isIndexTest(Binary->getLHS()) && isIndexTest(Binary->getRHS());
    auto IsEmptyCount = [&](const Stmt &S) {
      std::optional<llvm::APSInt> Value = argumentFor(dyn_cast<Expr>(&S));
      return Value && *Value <= 0;
    };
    return Binary && Binary->isComparisonOp() && isIndex(Binary) &&
           !anyNode(Binary, IsEmptyCount);
  }

  /// Passes over code that may not run. Returns whether what follows must.
  static bool skip(const Stmt *S) {
    return !anyNode(S, [](const Stmt &Part) {
      const auto *Inner = dyn_cast<CallExpr>(&Part);
      const FunctionDecl *Called = Inner ? Inner->getDirectCallee() : nullptr;
      return isJump(Part) || (Called && Called->isNoReturn());
    });
  }

  static bool isJump(const Stmt &S) {
    return isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt, CXXThrowExpr>(S);
  }

  bool branch(const Expr *Test, const Stmt *Then, const Stmt *Else) {
    if (!visit(Test))
      return false;
    if (std::optional<bool> Outcome = outcomeOf(Test))
      return visit(*Outcome ? Then : Else);
    if (!isIndexTest(Test))
      return skip(Then) && skip(Else);
    // Some indices go either way, so a plain `return` stops only some.
    for (const Stmt *Way : {Then, Else})
      visit(Way);
    return !IsUnsure;
  }

  /// Returns whether the search can go on after \p S.
  bool visit(const Stmt *S) {
    // What a launch dereferences, it does on another side.
    if (!S || isa<CUDAKernelCallExpr, LambdaExpr, UnaryExprOrTypeTraitExpr,
                  CXXNoexceptExpr>(S))
      return true;
    bool GoesOn = !Found && descend(*S);
    return GoesOn && !Found;
  }

  bool descend(const Stmt &S) {
    if (const auto *If = dyn_cast<IfStmt>(&S))
      return unsureUnless(branch(If->getCond(), If->getThen(), If->getElse()));
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&S))
      return branch(Choice->getCond(), Choice->getTrueExpr(),
                    Choice->getFalseExpr());
    if (const auto *For = dyn_cast<ForStmt>(&S))
      return unsureUnless(branch(For->getCond(), For->getBody(), nullptr));
    if (const auto *While = dyn_cast<WhileStmt>(&S))
      return unsureUnless(branch(While->getCond(), While->getBody(), nullptr));
    if (const auto *Logic = dyn_cast<BinaryOperator>(&S);
        Logic && Logic->isLogicalOp())
      return Logic->getOpcode() == BO_LAnd
                 ? branch(Logic->getLHS(), Logic->getRHS(), nullptr)
                 : branch(Logic->getLHS(), nullptr, Logic->getRHS());
    if (isa<SwitchStmt, CXXForRangeStmt, CXXTryStmt, BinaryConditionalOperator>(
            S))
      return unsureUnless(skip(&S));

    if (!all_of(S.children(), [&](const Stmt *Part) { return visit(Part); }))
      return false;
    auto IsDerived = [&](const Expr *Pointer) { return isDerived(Pointer); };
    if (auto Own = dereferencesBy(S, Values, IsDerived, Depth + 1);
        !Own.empty())
      Found = Own.front().Access;
    return !isJump(S);
  }

  bool unsureUnless(bool GoesOn) {
    IsUnsure |= !GoesOn;
    return GoesOn;
  }

  static constexpr unsigned MaxSteps = 8;

  const CallExpr &Call;
  const FunctionDecl &Callee;
  const ParmVarDecl &Parameter;
  Variables &Values;
  unsigned Depth;
  const Stmt *Found = nullptr;
  /// Set once all indices may have left by a jump.
  bool IsUnsure = false;
};

} // namespace

/// The definition that \p Call runs, if its arguments are its parameters.
static const FunctionDecl *searchableCallee(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  Callee = Callee ? Callee->getDefinition() : nullptr;
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  if (!Callee || isLibraryDecl(*Callee) || isa<CXXOperatorCallExpr>(Call) ||
      Callee->getNumParams() != Call.getNumArgs() ||
      (Method && Method->isVirtual()))
    return nullptr;
  // The device's version of such a body is not the one that is seen here.
  const ASTContext &Context = Callee->getASTContext();
  const SourceManager &Sources = Context.getSourceManager();
  StringRef Text =
      Lexer::getSourceText(Sources.getExpansionRange(Callee->getSourceRange()),
                           Sources, Context.getLangOpts());
  return Text.contains("__CUDA_ARCH__") ? nullptr : Callee;
}

SmallVector<Dereference, 2> dereferencesBy(const Stmt &S, Variables &Values,
                                           PointerTest IsWanted,
                                           unsigned CallDepth) {
  constexpr unsigned MaxCallDepth = 3;
  SmallVector<Dereference, 2> Found;
  for (const Expr *Object : objectsAccessedBy(S))
    if (const Expr *Pointer = pointerBehind(Object);
        Pointer && IsWanted(Pointer))
      Found.push_back({Pointer, &S});

  const auto *Call = dyn_cast<CallExpr>(&S);
  if (!Call)
    return Found;
  unsigned Accessed = accessedArguments(*Call);
  // A length of zero touches nothing.
  if (Accessed && Call->getNumArgs() == 3 &&
      Call->getDirectCallee()->isExternC() &&
      Values.amount(Call->getArg(2)) == 0U)
    return Found;
  const FunctionDecl *Callee =
      CallDepth < MaxCallDepth ? searchableCallee(*Call) : nullptr;
  for (auto [Index, Argument] : enumerate(Call->arguments())) {
    if (!Argument->getType()->isPointerType() || Argument->isGLValue() ||
        !IsWanted(Argument))
      continue;
    if (Index < Accessed)
      Found.push_back({Argument, &S});
    else if (Callee)
      if (const Stmt *Access =
              CalleeSearch(*Call, *Callee, *Callee->getParamDecl(Index), Values,
                           CallDepth)
                  .run())
        Found.push_back({Argument, Access});
  }
  return Found;
}

} // namespace cucheck::warnings

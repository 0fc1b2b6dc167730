// Rewrites a declaration's calls just before clang generates code for it, and
// puts the old ones back afterwards, so that nothing else sees the new ones.

#include "ast/ArgumentOrder.h"

#include "ast/ReversedCall.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace cucheck {

/// How to undo each change that is in place.
static std::vector<std::function<void()>> &pendingRestorations() {
  static std::vector<std::function<void()>> List;
  return List;
}

template <typename Node> static void replaceForNow(Node *&Slot, Node *New) {
  if (Slot != New)
    pendingRestorations().emplace_back(
        [&Slot, Old = std::exchange(Slot, New)] { Slot = Old; });
}

/// Whether clang counts on the shape of what is inside \p S.
static bool mustKeepShape(const Stmt &S) {
  const auto *Attributed = dyn_cast<AttributedStmt>(&S);
  return isa<ConstantExpr, PseudoObjectExpr, CoroutineSuspendExpr,
             CXXRewrittenBinaryOperator>(S) ||
         (Attributed && hasSpecificAttr<MustTailAttr>(Attributed->getAttrs()));
}

namespace {

class ArgumentOrderer : public ASTConsumer {
  ASTContext *Context = nullptr;
  /// Clang generates inline functions and instantiations only then.
  bool IsAtEnd = false;

  void Initialize(ASTContext &Given) override { Context = &Given; }
  void HandleInterestingDecl(DeclGroupRef) override {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      walk(D);
    return true;
  }

  void HandleTranslationUnit(ASTContext &) override {
    IsAtEnd = true;
    walk(Context->getTranslationUnitDecl());
  }

  void rewriteChildren(Stmt &S) {
    auto *Launch = dyn_cast<CUDAKernelCallExpr>(&S);
    for (Stmt *&Child : S.children())
      if (Launch && Child == Launch->getConfig())
        rewriteChildren(*Child);
      else if (!isa<LambdaExpr>(S) || isa_and_present<Expr>(Child))
        replaceForNow(Child, rewrite(Child));
  }

  /// Returns what is to take the place of \p S.
  Stmt *rewrite(Stmt *S) {
    if (!S || mustKeepShape(*S))
      return S;
    if (auto *Default = dyn_cast<CXXDefaultArgExpr>(S)) {
      auto *New = cast<Expr>(rewrite(Default->getExpr()));
      return New == Default->getExpr()
                 ? S
                 : CXXDefaultArgExpr::Create(
                       *Context, Default->getUsedLocation(),
                       Default->getParam(), New, Default->getUsedContext());
    }
    if (auto *Default = dyn_cast<CXXDefaultInitExpr>(S)) {
      auto *New = cast<Expr>(rewrite(Default->getExpr()));
      return New == Default->getExpr()
                 ? S
                 : CXXDefaultInitExpr::Create(
                       *Context, Default->getUsedLocation(),
                       Default->getField(), Default->getUsedContext(), New);
    }
    if (auto *Region = dyn_cast<CapturedStmt>(S)) {
      // It is stored after the captures, but is not one of the children.
      auto *&Body = reinterpret_cast<Stmt *&>(*Region->capture_init_end());
      replaceForNow(Body, rewrite(Body));
    } else if (auto *List = dyn_cast<InitListExpr>(S);
               List && List->hasArrayFiller()) {
      rewrite(List->getArrayFiller());
    }
    rewriteChildren(*S);
    auto *E = dyn_cast<Expr>(S);
    return E ? reverseArguments(*E, *Context) : S;
  }

  CXXCtorInitializer *rewrite(CXXCtorInitializer *Old) {
    auto *Value = cast<Expr>(rewrite(Old->getInit()));
    if (Value == Old->getInit())
      return Old;
    ASTContext &C = *Context;
    SourceLocation At = Old->getSourceLocation();
    SourceLocation End = Old->getRParenLoc();
    if (Old->isMemberInitializer())
      return new (C)
          CXXCtorInitializer(C, Old->getMember(), At, At, Value, End);
    if (Old->isIndirectMemberInitializer())
      return new (C)
          CXXCtorInitializer(C, Old->getIndirectMember(), At, At, Value, End);
    if (Old->isDelegatingInitializer())
      return new (C)
          CXXCtorInitializer(C, Old->getTypeSourceInfo(), At, Value, End);
    return new (C) CXXCtorInitializer(C, Old->getTypeSourceInfo(),
                                      Old->isBaseVirtual(), At, Value, End, {});
  }

  void rewrite(FunctionDecl &Function) {
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
      for (CXXCtorInitializer *&Initializer : Constructor->inits())
        replaceForNow(Initializer, rewrite(Initializer));
    rewrite(Function.getBody());
  }

  template <typename Template> void walkInstantiations(Decl *D) {
    if (auto *Pattern = dyn_cast<Template>(D);
        Pattern && IsAtEnd && Pattern->isCanonicalDecl())
      for (auto *Specialization : Pattern->specializations())
        for (Decl *Each : Specialization->redecls())
          walk(Each);
  }

  void walk(Decl *D) {
    if (!D || Context->getDiagnostics().hasUncompilableErrorOccurred())
      return;
    walkInstantiations<FunctionTemplateDecl>(D);
    walkInstantiations<ClassTemplateDecl>(D);
    walkInstantiations<VarTemplateDecl>(D);
    if (D->isTemplated())
      return;
    if (auto *Friend = dyn_cast<FriendDecl>(D)) {
      if (isa_and_present<FunctionDecl, FunctionTemplateDecl>(
              Friend->getFriendDecl()))
        walk(Friend->getFriendDecl());
    } else if (auto *Variable = dyn_cast<VarDecl>(D)) {
      if (Variable->isFileVarDecl() && Variable->getInit() &&
          !Variable->hasConstantInitialization())
        replaceForNow(*Variable->getInitAddress(),
                      rewrite(Variable->getInit()));
    } else if (auto *Function = dyn_cast<FunctionDecl>(D)) {
      if (!Function->doesThisDeclarationHaveABody() ||
          (!IsAtEnd &&
           (Function->isInlined() || Function->isTemplateInstantiation())))
        return;
      rewrite(*Function);
    }
    if (auto *Scope = dyn_cast<DeclContext>(D))
      for (Decl *Member : Scope->decls())
        walk(Member);
  }
};

class Restorer : public ASTConsumer {
  static void restore() {
    for (auto &List = pendingRestorations(); !List.empty(); List.pop_back())
      List.back()();
  }
  void HandleInterestingDecl(DeclGroupRef) override {}
  bool HandleTopLevelDecl(DeclGroupRef) override { return restore(), true; }
  void HandleTranslationUnit(ASTContext &) override { restore(); }
};

/// Only an action of its own can follow code generation.
class RestoringAction : public PluginASTAction {
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<Restorer>();
  }
  ActionType getActionType() override { return AddAfterMainAction; }
};

} // namespace

static const FrontendPluginRegistry::Add<RestoringAction>
    Restoring("cucheck_restore", "puts back the calls that cucheck reordered");

std::unique_ptr<ASTConsumer> createArgumentOrderer() {
  return std::make_unique<ArgumentOrderer>();
}

} // namespace cucheck

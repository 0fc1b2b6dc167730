#include "ast/warnings/Program.h"

#include "ast/Syntax.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"

using namespace clang;

namespace cucheck::warnings {
namespace {

struct FunctionFinder : DynamicRecursiveASTVisitor {
  llvm::SetVector<const FunctionDecl *> Found;

  FunctionFinder() { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(Decl *D) override {
    return !D || (!isa<TranslationUnitDecl>(D) && isLibraryDecl(*D)) ||
           DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitFunctionDecl(FunctionDecl *Function) override {
    if (Function->doesThisDeclarationHaveABody() && Function->getBody() &&
        !Function->isDependentContext() && !Function->isInvalidDecl())
      Found.insert(Function);
    return true;
  }

  bool VisitLambdaExpr(LambdaExpr *Lambda) override {
    if (const auto *Generic = Lambda->getDependentCallOperator())
      for (FunctionDecl *Instance : Generic->specializations())
        TraverseDecl(Instance);
    return VisitFunctionDecl(Lambda->getCallOperator());
  }
};

} // namespace

SmallVector<const ValueDecl *, 2> mentionsOf(const Stmt &S) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(&S))
    if (isa<FunctionDecl, EnumConstantDecl>(Name->getDecl()))
      return {Name->getDecl()};
  if (const auto *Member = dyn_cast<MemberExpr>(&S))
    return {Member->getMemberDecl()};
  if (const auto *Lambda = dyn_cast<LambdaExpr>(&S))
    return {Lambda->getCallOperator()};
  const auto *Construction = dyn_cast<CXXConstructExpr>(&S);
  if (!Construction)
    return {};
  const CXXConstructorDecl *Constructor = Construction->getConstructor();
  if (const auto *Destructor = Constructor->getParent()->getDestructor())
    return {Constructor, Destructor};
  return {Constructor};
}

bool isOrCalls(const ValueDecl &D, ArrayRef<StringRef> Names) {
  return is_contained(Names, identifierOf(&D)) ||
         anyNode(D.getBody(), [&](const Stmt &S) {
           const auto *Name = dyn_cast<DeclRefExpr>(&S);
           return Name && is_contained(Names, identifierOf(Name->getDecl()));
         });
}

bool isUnseenFunction(const ValueDecl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return Function && !Function->isDefined() && !Function->isDefaulted() &&
         !Function->hasAttr<CUDAGlobalAttr>() && !Function->getBuiltinID() &&
         !isLibraryDecl(D);
}

Program::Program(ASTContext &Context) {
  FunctionFinder Finder;
  Finder.TraverseDecl(Context.getTranslationUnitDecl());
  for (const FunctionDecl *Function : Finder.Found) {
    auto &Names = Mentions[Function];
    forEachNode(*Function,
                [&](const Stmt &S) { Names.insert_range(mentionsOf(S)); });
  }
}

bool Program::hasMain() const {
  return any_of(functions(), [](const FunctionDecl *F) { return F->isMain(); });
}

bool Program::mentions(DeclTest Test) const {
  return any_of(Mentions, [&](const auto &Entry) {
    return any_of(Entry.second, [&](const ValueDecl *D) { return Test(*D); });
  });
}

bool Program::reaches(const ValueDecl &Start, DeclTest Test) const {
  llvm::SetVector<const ValueDecl *> Reached;
  Reached.insert(&Start);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    if (Test(*Reached[Next]))
      return true;
    if (const auto *Function = dyn_cast<FunctionDecl>(Reached[Next]))
      if (const auto *Entry = Mentions.find(Function->getDefinition());
          Entry != Mentions.end())
        Reached.insert_range(Entry->second);
  }
  return false;
}

} // namespace cucheck::warnings

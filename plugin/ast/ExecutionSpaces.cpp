// Gives __host__ and __device__ the looser rules that they have with nvcc.

#include "ast/Tokens.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/ParsedAttrInfo.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"

using namespace clang;

namespace cucheck {

/// Clang compiles each __host__ __device__ function that is not inline for the
/// device, and refuses its calls of host functions. nvcc lets them pass if no
/// kernel calls the function, as clang does for an inline one.
static void compileOnlyIfUsed(Sema &S) {
  const LangOptions &Language = S.getLangOpts();
  auto *Function = dyn_cast<FunctionDecl>(S.CurContext);
  if (Language.CUDAIsDevice && !Language.GPURelocatableDeviceCode && Function &&
      Function->hasAttr<CUDAHostAttr>() && Function->hasAttr<CUDADeviceAttr>())
    Function->setImplicitlyInline();
}

/// The prelude gives every function the attribute below, and cannot end that.
static void endPragma(Sema &S) {
  const IdentifierInfo *Name = S.getPreprocessor().getIdentifierInfo("cucheck");
  if (any_of(S.PragmaAttributeStack,
             [&](const auto &Group) { return Group.Namespace == Name; }))
    S.ActOnPragmaAttributePop({}, Name);
}

void relaxExecutionSpaces(const Token &Read, Sema &S) {
  compileOnlyIfUsed(S);
  if (Read.is(tok::eof))
    endPragma(S);
}

/// Gives both declarations the execution spaces of either.
static void mergeSpaces(FunctionDecl &New, FunctionDecl &Old) {
  auto IsOnHost = [](const FunctionDecl &F) {
    return F.hasAttr<CUDAHostAttr>();
  };
  auto IsOnDevice = [](const FunctionDecl &F) {
    return F.hasAttr<CUDADeviceAttr>();
  };
  // Code that is written for clang overloads a function for each side.
  bool AreOverloads = IsOnHost(New) != IsOnDevice(New) &&
                      IsOnHost(Old) == IsOnDevice(New) &&
                      IsOnDevice(Old) == IsOnHost(New);
  if (AreOverloads || (!IsOnDevice(New) && !IsOnDevice(Old)))
    return;
  bool NeedsHost = IsOnHost(New) || IsOnHost(Old) || !IsOnDevice(Old);
  ASTContext &Context = New.getASTContext();
  SmallVector<FunctionDecl *> All(Old.redecls());
  All.push_back(&New);
  for (FunctionDecl *Each : All) {
    if (!IsOnDevice(*Each))
      Each->addAttr(CUDADeviceAttr::Create(Context, Each->getLocation()));
    if (NeedsHost && !IsOnHost(*Each))
      Each->addAttr(CUDAHostAttr::Create(Context, Each->getLocation()));
  }
}

namespace {

/// To nvcc, declarations that differ only in __host__ and __device__ are of one
/// function. To clang they are overloads, unless this has made them agree.
struct RedeclarationAttribute : ParsedAttrInfo {
  RedeclarationAttribute() {
    static constexpr Spelling Names[] = {
        {ParsedAttr::AS_GNU, "cucheck_may_redeclare"}};
    Spellings = Names;
    IsSupportedByPragmaAttribute = true;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &) const override {
    auto *New = dyn_cast<FunctionDecl>(D);
    auto CanMerge = [&](const FunctionDecl *F) {
      return F && !F->isInvalidDecl() && !F->isImplicit() &&
             !F->isConstexpr() && !F->hasAttr<CUDAGlobalAttr>() &&
             !F->isDefined() && !F->isTemplateInstantiation() &&
             !S.getSourceManager().isInSystemHeader(F->getLocation());
    };
    if (!CanMerge(New) || isLambdaCallOperator(New))
      return AttributeApplied;
    DeclContext *Owner = New->getDeclContext()->getRedeclContext();
    if (!Owner->isLookupContext())
      return AttributeApplied;
    for (NamedDecl *Found : Owner->lookup(New->getDeclName()))
      if (FunctionDecl *Old = Found->getAsFunction();
          Old != New && CanMerge(Old) &&
          !S.IsOverload(New, Old, /*UseMemberUsingDeclRules=*/false,
                        /*ConsiderCudaAttrs=*/false))
        mergeSpaces(*New, *Old);
    return AttributeApplied;
  }
};

} // namespace

static const ParsedAttrInfoRegistry::Add<RedeclarationAttribute>
    Redeclaration("cucheck_may_redeclare", "a function as in nvcc");

} // namespace cucheck

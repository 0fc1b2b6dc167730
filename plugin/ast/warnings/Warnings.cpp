// The compile-time warnings.

#include "ast/Consumers.h"

#include "ast/warnings/Checks.h"

using namespace clang;

namespace cucheck {
namespace warnings {

static bool runsOnHost(const FunctionDecl &Function) {
  const auto *Outer =
      dyn_cast_or_null<FunctionDecl>(Function.getParentFunctionOrMethod());
  return (!Outer || runsOnHost(*Outer)) &&
         !Function.hasAttr<CUDAGlobalAttr>() &&
         (Function.hasAttr<CUDAHostAttr>() ||
          !Function.hasAttr<CUDADeviceAttr>());
}

static bool usesCuda(const FunctionDecl &Function) {
  return anyNode(Function.getBody(), [](const Stmt &S) {
    return isa<CUDAKernelCallExpr>(S) || ApiCall::match(S);
  });
}

/// Whether an instantiation tests its type in a way that is no constant
/// expression, and so has dead branches that cannot be told from live ones.
static bool testsTypeAtRunTime(const FunctionDecl &Function,
                               Variables &Values) {
  auto AsksAboutType = [](const Stmt &S) {
    const auto *Call = dyn_cast<CallExpr>(&S);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    return Callee &&
           Callee->getTemplateSpecializationKind() != TSK_Undeclared &&
           Call->getNumArgs() == 0 && !isa<CXXMemberCallExpr>(Call);
  };
  return Function.isTemplateInstantiation() &&
         anyNode(Function.getBody(), [&](const Stmt &S) {
           return isa<CXXTypeidExpr>(S) ||
                  (AsksAboutType(S) &&
                   cast<Expr>(S).getType()->isIntegralOrEnumerationType() &&
                   !Values.constant(cast<Expr>(&S)));
         });
}

static void checkStatement(const Stmt &S, const Scope &In) {
  checkDevicePointerOnHost(S, In);
  if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(&S)) {
    if (const CallExpr *Config = Launch->getConfig();
        Config && Config->getNumArgs() >= 3)
      checkLaunchShape({.Node = Launch,
                        .Grid = Config->getArg(0),
                        .Block = Config->getArg(1),
                        .SharedBytes = Config->getArg(2)},
                       In);
    checkHostPointerOnDevice(*Launch, In);
  } else if (std::optional<ApiCall> Call = ApiCall::match(S)) {
    checkMallocTarget(*Call, In);
    checkLostAllocation(*Call, In);
    checkSymbol(*Call, In);
    checkCopyDirection(*Call, In);
    checkMemsetValue(*Call, In);
    checkLaunchShape(*Call, In);
    // A wrong size is the cause of an overrun, and the better explanation.
    if (!checkSizeof(*Call, In) && !checkBareCount(*Call, In))
      checkCopyBounds(*Call, In);
  }
}

namespace {

struct WarningConsumer : ASTConsumer {
  std::shared_ptr<SourceFacts> Facts;

  explicit WarningConsumer(std::shared_ptr<SourceFacts> Facts)
      : Facts(std::move(Facts)) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    // The host's compilation sees everything, and there is only one of it.
    if (Context.getLangOpts().CUDAIsDevice ||
        Context.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    Program Unit(Context);
    Variables Values(Context);
    Reporter Out(Context, *Facts);
    for (const FunctionDecl *Function : Unit.functions()) {
      if (!runsOnHost(*Function) || !usesCuda(*Function) ||
          testsTypeAtRunTime(*Function, Values))
        continue;
      PointerFlow Flow(*Function, Values);
      for (const Stmt *S : Flow.statements())
        checkStatement(*S, {Context, Unit, Values, *Function, Flow, Out});
    }
    for (std::vector<CallFacts> &Calls : llvm::make_second_range(Facts->Calls))
      for (CallFacts &Call : Calls)
        Call.Mistake = Out.mistakeIn(Call.Node);
  }
};

} // namespace
} // namespace warnings

Consumer createWarningConsumer(std::shared_ptr<SourceFacts> Facts) {
  return std::make_unique<warnings::WarningConsumer>(std::move(Facts));
}

} // namespace cucheck

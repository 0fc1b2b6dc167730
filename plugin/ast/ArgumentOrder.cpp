// Has host code evaluate a call's arguments from right to left, as gcc does on
// x86-64. Clang goes from left to right, which would give a seeded
// make_float2(rand(), rand()) other values than it has with nvcc.
//
// Rewrites a declaration's calls just before clang generates code for it, and
// puts the old ones back afterwards, so that nothing else sees the new ones.

#include "ast/Consumers.h"

#include "ast/Syntax.h"
#include "dialect/Dialect.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/Builtins.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace cucheck {

static bool isLiteral(const Expr *E) {
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
    E = Default->getExpr();
  return isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, StringLiteral,
             CXXBoolLiteralExpr, CXXNullPtrLiteralExpr, GNUNullExpr,
             UnaryExprOrTypeTraitExpr>(E->IgnoreParenCasts());
}

/// The local variable that \p E names, as `i` and `++i` do; or null.
static const VarDecl *localNamedBy(const Expr *E) {
  E = E->IgnoreParens();
  if (const auto *Step = dyn_cast<UnaryOperator>(E); Step && Step->isPrefix())
    return localNamedBy(Step->getSubExpr());
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable && Variable->hasLocalStorage() &&
                 Variable->getType()->isScalarType()
             ? Variable
             : nullptr;
}

static bool assigns(const Stmt *S, const VarDecl *Variable) {
  return anyNode(S, [&](const Stmt &Part) {
    return writtenBy(Part) && localNamedBy(writtenBy(Part)) == Variable;
  });
}

/// Whether the language leaves the order of the arguments open, and clang
/// evaluates them as those of any function.
static bool hasOpenOrder(const CallExpr &Call, const ASTContext &Context) {
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call)) {
    OverloadedOperatorKind Kind = Operator->getOperator();
    if (Kind == OO_Subscript)
      return !Context.getLangOpts().CPlusPlus17;
    return !Operator->isAssignmentOp() &&
           !llvm::is_contained({OO_LessLess, OO_GreaterGreater, OO_AmpAmp,
                                OO_PipePipe, OO_Comma, OO_ArrowStar},
                               Kind);
  }
  unsigned Builtin = Call.getBuiltinCallee();
  return !isa<UserDefinedLiteral>(Call) &&
         (!Builtin || (Context.BuiltinInfo.isPredefinedLibFunction(Builtin) &&
                       !Context.BuiltinInfo.hasCustomTypechecking(Builtin) &&
                       !Context.BuiltinInfo.hasReferenceArgsOrResult(Builtin)));
}

namespace {

/// Builds a call that evaluates its arguments in gcc's order.
///
///   object().f(a(), b())   becomes   o = object(); y = b(); x = a(); o.f(x, y)
///
/// The steps are a PseudoObjectExpr, and the names its opaque values.
struct Reverser {
  Expr &Original;
  ASTContext &Context;
  SmallVector<Expr *> Steps = {};

  Expr *reverse(CallExpr &Call) {
    auto *Launch = dyn_cast<CUDAKernelCallExpr>(&Call);
    auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
    bool CallsObject = Operator && Operator->getOperator() == OO_Call;
    SmallVector<Expr *> Arguments(Call.arguments());
    auto Open = MutableArrayRef(Arguments).drop_front(CallsObject);
    if (!hasOpenOrder(Call, Context) || !canEvaluateEarly(Open) ||
        !(orderMatters(Open) ||
          (Launch && orderMatters(argumentsOf(*Launch->getConfig())))))
      return &Call;

    CallExpr *Shape = Launch ? Launch->getConfig() : nullptr;
    if (Shape) {
      SmallVector<Expr *> Sizes(Shape->arguments());
      evaluateBackwards(Sizes);
      Shape = copy(*Shape, Shape->getCallee(), Sizes, nullptr);
    }
    Expr *Callee = evaluateCallee(Call);
    if (CallsObject)
      Arguments[0] = evaluate(Arguments[0]);
    evaluateBackwards(Open);
    return finish(copy(Call, Callee, Arguments, Shape));
  }

  Expr *reverse(CXXConstructExpr &Old) {
    SmallVector<Expr *> Arguments(Old.arguments());
    if (Old.isListInitialization() || Old.getType()->isArrayType() ||
        !canEvaluateEarly(Arguments) || !orderMatters(Arguments))
      return &Old;
    evaluateBackwards(Arguments);
    return finish(CXXConstructExpr::Create(
        Context, Old.getType(), Old.getLocation(), Old.getConstructor(),
        /*Elidable=*/false, Arguments, Old.hadMultipleCandidates(),
        /*ListInitialization=*/false, /*StdInitListInitialization=*/false,
        Old.requiresZeroInitialization(), Old.getConstructionKind(),
        Old.getParenOrBraceRange()));
  }

  static ArrayRef<Expr *> argumentsOf(CallExpr &Call) {
    return {Call.getArgs(), Call.getNumArgs()};
  }

  /// The class of an argument that is passed by value, or null.
  static const RecordDecl *classOf(const Expr *E) {
    return E->isPRValue() ? E->getType()->getAsRecordDecl() : nullptr;
  }

  static bool canEvaluateEarly(ArrayRef<Expr *> Arguments) {
    return none_of(Arguments, [](const Expr *E) {
      return classOf(E) && classOf(E)->isParamDestroyedInCallee();
    });
  }

  bool orderMatters(ArrayRef<Expr *> Arguments) const {
    return count_if(Arguments, std::not_fn(isLiteral)) > 1 &&
           any_of(Arguments,
                  [&](const Expr *E) { return E->HasSideEffects(Context); });
  }

  /// Makes \p E the next step, and returns the name of its value.
  Expr *addStep(Expr *E) {
    return Steps.emplace_back(new (Context) OpaqueValueExpr(
        E->getExprLoc(), E->getType(), E->getValueKind(), OK_Ordinary, E));
  }

  /// An argument that is the object \p Built itself, and no copy of it. See
  /// dialect/Arguments.cpp.
  Expr *passInPlace(Expr *Built) {
    QualType Class = Built->getType();
    QualType Reference = Context.getRValueReferenceType(Class);
    FunctionProtoType::ExtProtoInfo Info;
    Info.ExceptionSpec.Type = EST_DynamicNone;
    QualType Type = Context.getFunctionType(Class, Reference, Info);
    auto *Placeholder = FunctionDecl::Create(
        Context, Context.getTranslationUnitDecl(), {}, {},
        &Context.Idents.get("__cucheck_argument"), Type, nullptr, SC_Extern);
    Placeholder->setParams(ParmVarDecl::Create(Context, Placeholder, {}, {},
                                               nullptr, Reference, nullptr,
                                               SC_None, nullptr));
    Placeholder->addAttr(
        AsmLabelAttr::CreateImplicit(Context, InPlaceArgument));
    SourceLocation At = Built->getExprLoc();
    Expr *Callee = ImplicitCastExpr::Create(
        Context, Context.getPointerType(Type), CK_FunctionToPointerDecay,
        new (Context)
            DeclRefExpr(Context, Placeholder, false, Type, VK_LValue, At),
        nullptr, VK_PRValue, {});
    return CallExpr::Create(Context, Callee, Built, Class, VK_PRValue, At, {});
  }

  Expr *evaluate(Expr *E) {
    const RecordDecl *Class = classOf(E);
    if (!Class)
      return isLiteral(E) ? E : addStep(E);
    bool IsPlain = Class->canPassInRegisters();
    if (IsPlain && !E->HasSideEffects(Context))
      return E;
    // Both of these give the object a place, and the first also destroys it.
    QualType Type = E->getType();
    if (Type.isDestructedType())
      return passInPlace(
          addStep(new (Context) MaterializeTemporaryExpr(Type, E, false)));
    Expr *Built = addStep(new (Context) CompoundLiteralExpr(
        E->getBeginLoc(), Context.getTrivialTypeSourceInfo(Type), Type,
        IsPlain ? VK_PRValue : VK_XValue, E, /*fileScope=*/false));
    return IsPlain ? Built : passInPlace(Built);
  }

  void evaluateBackwards(MutableArrayRef<Expr *> Arguments) {
    for (Expr *&E : llvm::reverse(Arguments)) {
      auto *Load = dyn_cast<ImplicitCastExpr>(E);
      const VarDecl *Variable = Load && Load->getCastKind() == CK_LValueToRValue
                                    ? localNamedBy(Load->getSubExpr())
                                    : nullptr;
      // In f(i++, i), gcc reads the second argument only at the call.
      if (Variable && assigns(&Original, Variable))
        E = ImplicitCastExpr::Create(Context, E->getType(), CK_LValueToRValue,
                                     addStep(Load->getSubExpr()), nullptr,
                                     VK_PRValue, {});
      else
        E = evaluate(E);
    }
  }

  /// The function, and its object, come before the arguments.
  Expr *evaluateCallee(CallExpr &Call) {
    Expr *Callee = Call.getCallee()->IgnoreParens();
    if (!Callee->hasPlaceholderType(BuiltinType::BoundMember))
      return !Call.getDirectCallee() || Callee->HasSideEffects(Context)
                 ? addStep(Callee)
                 : Callee;
    if (auto *Choice = dyn_cast<BinaryOperator>(Callee)) {
      Expr *Object = evaluate(Choice->getLHS());
      return BinaryOperator::Create(
          Context, Object, evaluate(Choice->getRHS()), Choice->getOpcode(),
          Choice->getType(), VK_PRValue, OK_Ordinary, Choice->getExprLoc(), {});
    }
    auto *Member = dyn_cast<MemberExpr>(Callee);
    if (!Member || classOf(Member->getBase()))
      return Callee;
    return MemberExpr::Create(
        Context, addStep(Member->getBase()), Member->isArrow(),
        Member->getOperatorLoc(), Member->getQualifierLoc(), {},
        Member->getMemberDecl(), Member->getFoundDecl(),
        Member->getMemberNameInfo(), nullptr, Member->getType(),
        Member->getValueKind(), OK_Ordinary, Member->isNonOdrUse());
  }

  CallExpr *copy(CallExpr &Old, Expr *Callee, ArrayRef<Expr *> Arguments,
                 CallExpr *Shape) {
    QualType Type = Old.getType();
    ExprValueKind Kind = Old.getValueKind();
    SourceLocation End = Old.getRParenLoc();
    FPOptionsOverride Options = Old.getFPFeatures();
    if (Shape)
      return CUDAKernelCallExpr::Create(Context, Callee, Shape, Arguments, Type,
                                        Kind, End, Options);
    if (auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Old))
      return CXXOperatorCallExpr::Create(Context, Operator->getOperator(),
                                         Callee, Arguments, Type, Kind, End,
                                         Options);
    if (isa<CXXMemberCallExpr>(Old))
      return CXXMemberCallExpr::Create(Context, Callee, Arguments, Type, Kind,
                                       End, Options);
    return CallExpr::Create(Context, Callee, Arguments, Type, Kind, End,
                            Options);
  }

  Expr *finish(Expr *Result) {
    Steps.push_back(Result);
    return PseudoObjectExpr::Create(Context, &Original, Steps,
                                    Steps.size() - 1);
  }
};

} // namespace

/// Returns \p E itself unless it is a call or a construction in which the order
/// can matter. \p E is not changed.
static Expr *reverseArguments(Expr &E, ASTContext &Context) {
  if (auto *Call = dyn_cast<CallExpr>(&E))
    return Reverser{E, Context}.reverse(*Call);
  if (auto *Construction = dyn_cast<CXXConstructExpr>(&E))
    return Reverser{E, Context}.reverse(*Construction);
  return &E;
}

/// How to undo each change that is in place.
static std::vector<std::function<void()>> Restorations;

template <typename Node> static void replaceForNow(Node *&Slot, Node *New) {
  if (Slot != New)
    Restorations.emplace_back(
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
    for (; !Restorations.empty(); Restorations.pop_back())
      Restorations.back()();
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

Consumer createArgumentOrderer() { return std::make_unique<ArgumentOrderer>(); }

} // namespace cucheck

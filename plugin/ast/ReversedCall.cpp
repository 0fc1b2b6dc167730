#include "ast/ReversedCall.h"

#include "ast/Syntax.h"
#include "dialect/Dialect.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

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

class Reverser {
public:
  Reverser(Expr &Original, ASTContext &Context)
      : Original(Original), Context(Context) {}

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

private:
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

  Expr &Original;
  ASTContext &Context;
  SmallVector<Expr *> Steps;
};

} // namespace

Expr *reverseArguments(Expr &E, ASTContext &Context) {
  if (auto *Call = dyn_cast<CallExpr>(&E))
    return Reverser(E, Context).reverse(*Call);
  if (auto *Construction = dyn_cast<CXXConstructExpr>(&E))
    return Reverser(E, Context).reverse(*Construction);
  return &E;
}

} // namespace cucheck

#include "ast/Syntax.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace cucheck {

bool anyNode(const Stmt *Root, llvm::function_ref<bool(const Stmt &)> Test) {
  // Generated code nests too deeply for recursion.
  SmallVector<const Stmt *, 32> Pending{Root};
  while (!Pending.empty()) {
    const Stmt *S = Pending.pop_back_val();
    if (!S)
      continue;
    if (Test(*S))
      return true;
    size_t Before = Pending.size();
    for (const Stmt *Child : S->children())
      Pending.push_back(Child);
    std::reverse(Pending.begin() + Before, Pending.end());
  }
  return false;
}

void forEachNode(const Stmt *Root,
                 llvm::function_ref<void(const Stmt &)> Visit) {
  anyNode(Root, [&](const Stmt &S) {
    Visit(S);
    return false;
  });
}

void forEachNode(const FunctionDecl &Function,
                 llvm::function_ref<void(const Stmt &)> Visit) {
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      forEachNode(Initializer->getInit(), Visit);
  forEachNode(Function.getBody(), Visit);
}

StringRef identifierOf(const NamedDecl *D) {
  return D && D->getIdentifier() ? D->getName() : "";
}

bool isInCudaRuntimeHeader(const Decl &D) {
  const SourceManager &Sources = D.getASTContext().getSourceManager();
  StringRef Path =
      Sources.getFilename(Sources.getExpansionLoc(D.getLocation()));
  return is_contained({"cuda_runtime.h", "cuda_runtime_api.h"},
                      llvm::sys::path::filename(Path));
}

bool isLibraryDecl(const Decl &D) {
  return D.getLocation().isInvalid() ||
         D.getASTContext().getSourceManager().isInSystemHeader(
             D.getLocation()) ||
         isInCudaRuntimeHeader(D);
}

StringRef libraryCallee(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return "";
  const FunctionDecl *Definition = Callee->getDefinition();
  return isLibraryDecl(Definition ? *Definition : *Callee)
             ? identifierOf(Callee)
             : "";
}

const VarDecl *variableOf(const Expr *E) {
  const auto *Name =
      E ? dyn_cast<DeclRefExpr>(E->IgnoreParenImpCasts()) : nullptr;
  return Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
}

const VarDecl *variableWithin(const Stmt &S) {
  const auto *Hidden = dyn_cast<OpaqueValueExpr>(&S);
  return variableOf(Hidden ? Hidden->getSourceExpr() : dyn_cast<Expr>(&S));
}

bool isThreadIndex(const VarDecl *Variable) {
  return is_contained({"threadIdx", "blockIdx"}, identifierOf(Variable)) &&
         Variable->isFileVarDecl();
}

PresumedLoc positionOf(const Expr &E, const SourceManager &Sources) {
  return Sources.getPresumedLoc(Sources.getFileLoc(E.getExprLoc()));
}

const Expr *stripPointerCasts(const Expr *E) {
  while (true) {
    E = E->IgnoreParens();
    const auto *Cast = dyn_cast<CastExpr>(E);
    if (!Cast || Cast->getCastKind() == CK_IntegralToPointer ||
        Cast->getCastKind() == CK_UserDefinedConversion)
      return E;
    E = Cast->getSubExpr();
  }
}

const Expr *addressedBy(const Expr *E) {
  const auto *Unary = dyn_cast<UnaryOperator>(stripPointerCasts(E));
  return Unary && Unary->getOpcode() == UO_AddrOf
             ? Unary->getSubExpr()->IgnoreParens()
             : nullptr;
}

const Expr *offsetPointer(const Expr *E) {
  const auto *Sum = dyn_cast<BinaryOperator>(E);
  if (!Sum || !Sum->isAdditiveOp() || !Sum->getType()->isPointerType())
    return nullptr;
  return Sum->getLHS()->getType()->isPointerType() ? Sum->getLHS()
                                                   : Sum->getRHS();
}

const Expr *pointerBehind(const Expr *Object) {
  Object = Object->IgnoreParens();
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Object))
    return Subscript->getBase();
  if (const auto *Unary = dyn_cast<UnaryOperator>(Object))
    return Unary->getOpcode() == UO_Deref ? Unary->getSubExpr() : nullptr;
  if (const auto *Cast = dyn_cast<CastExpr>(Object))
    return Cast->getCastKind() == CK_NoOp ? pointerBehind(Cast->getSubExpr())
                                          : nullptr;
  const auto *Member = dyn_cast<MemberExpr>(Object);
  if (!Member || !isa<FieldDecl>(Member->getMemberDecl()) ||
      Member->getMemberDecl()->getType()->isReferenceType())
    return nullptr;
  return Member->isArrow() ? Member->getBase()
                           : pointerBehind(Member->getBase());
}

const Expr *writtenBy(const Stmt &S) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(&S))
    return Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  const auto *Unary = dyn_cast<UnaryOperator>(&S);
  return Unary && Unary->isIncrementDecrementOp() ? Unary->getSubExpr()
                                                  : nullptr;
}

SmallVector<const Expr *, 2> objectsAccessedBy(const Stmt &S) {
  if (const Expr *Object = writtenBy(S))
    return {Object};
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(&S))
    if (Cast->getCastKind() == CK_LValueToRValue)
      return {Cast->getSubExpr()};
  auto CopiesBytes = [](const CXXMethodDecl *Method) {
    return Method && Method->isTrivial() && !Method->getParent()->isEmpty();
  };
  if (const auto *Copy = dyn_cast<CXXConstructExpr>(&S))
    if (Copy->getNumArgs() == 1 && CopiesBytes(Copy->getConstructor()))
      return {Copy->getArg(0)};
  if (const auto *Copy = dyn_cast<CXXOperatorCallExpr>(&S))
    if (CopiesBytes(dyn_cast_or_null<CXXMethodDecl>(Copy->getDirectCallee())))
      return {Copy->getArg(0), Copy->getArg(1)};
  return {};
}

QualType containerElement(const Expr &Object) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Object.getType()->getAsCXXRecordDecl());
  if (!Class || !Class->isInStdNamespace() ||
      (Class->getName() != "vector" && Class->getName() != "array") ||
      Class->getTemplateArgs().size() != 2 ||
      Class->getTemplateArgs()[0].getKind() != TemplateArgument::Type)
    return {};
  return Class->getTemplateArgs()[0].getAsType();
}

uint64_t bytesIn(QualType Type, const ASTContext &Context) {
  if (Type.isNull() || !describeElement(Type, Context).Size ||
      Type->isIncompleteType() || !Type->isConstantSizeType())
    return 0;
  return Context.getTypeSizeInChars(Type).getQuantity();
}

std::string spelling(const Expr &E, const ASTContext &Context) {
  constexpr size_t MaxLength = 60;
  std::string Text =
      Lexer::getSourceText(CharSourceRange::getTokenRange(E.getSourceRange()),
                           Context.getSourceManager(), Context.getLangOpts())
          .str();
  if (Text.empty()) {
    llvm::raw_string_ostream Stream(Text);
    E.printPretty(Stream, nullptr, Context.getPrintingPolicy());
  }
  return Text.size() > MaxLength || StringRef(Text).contains('\n') ? "" : Text;
}

std::string quote(const Expr &Pointer, const ASTContext &Context) {
  std::string Text = spelling(*stripPointerCasts(&Pointer), Context);
  return Text.empty() ? "this pointer" : "'" + Text + "'";
}

std::string quote(QualType Type, const ASTContext &Context) {
  return "'" +
         Type.getUnqualifiedType().getAsString(Context.getPrintingPolicy()) +
         "'";
}

} // namespace cucheck

// Treats const device variables, and the kernels of other files, as nvcc does.

#include "ast/Consumers.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"

using namespace clang;

namespace cucheck {

template <typename Attribute> static bool isWritten(const Decl &D) {
  return any_of(D.specific_attrs<Attribute>(),
                [](const Attribute *Each) { return !Each->isImplicit(); });
}

static bool isDeclaredForDevice(const Decl &D) {
  return isWritten<CUDADeviceAttr>(D) || isWritten<CUDAConstantAttr>(D);
}

/// Clang moves a const __device__ variable into constant memory, where a large
/// one does not fit and other files do not look for it.
static void keepInGlobalMemory(VarDecl &Variable) {
  if (!isWritten<CUDADeviceAttr>(Variable) ||
      !Variable.hasAttr<CUDAConstantAttr>() ||
      isWritten<CUDAConstantAttr>(Variable))
    return;
  Variable.dropAttr<CUDAConstantAttr>();
  // Its namespace has been parsed, and the host's uses there went unnoted.
  if (Variable.isUsed())
    Variable.getASTContext().CUDADeviceVarODRUsedByHost.insert(&Variable);
}

/// Whether \p Value is the same on both sides, as an address is not.
static bool isPlainData(const APValue &Value) {
  auto AllPlain = [](unsigned Count, auto Part) {
    return all_of(llvm::seq(Count),
                  [&](unsigned I) { return isPlainData(Part(I)); });
  };
  switch (Value.getKind()) {
  case APValue::Array:
    return (!Value.hasArrayFiller() || isPlainData(Value.getArrayFiller())) &&
           AllPlain(Value.getArrayInitializedElts(), [&](unsigned I) -> auto & {
             return Value.getArrayInitializedElt(I);
           });
  case APValue::Struct:
    return AllPlain(
               Value.getStructNumBases(),
               [&](unsigned I) -> auto & { return Value.getStructBase(I); }) &&
           AllPlain(Value.getStructNumFields(), [&](unsigned I) -> auto & {
             return Value.getStructField(I);
           });
  case APValue::Union:
    return isPlainData(Value.getUnionValue());
  case APValue::LValue:
    return !Value.getLValueBase() ||
           isa_and_present<StringLiteral>(
               Value.getLValueBase().dyn_cast<const Expr *>());
  default:
    return !Value.isMemberPointer() && !Value.isAddrLabelDiff();
  }
}

/// With nvcc, the host can read a const device variable. Clang leaves the
/// host's copy undefined, so an annotation takes the value to the IR.
static void annotateWithValue(VarDecl &Variable) {
  ASTContext &Context = Variable.getASTContext();
  if (!isDeclaredForDevice(Variable) ||
      !Variable.getType().isConstant(Context) || !Variable.getInit() ||
      Variable.getInit()->isValueDependent())
    return;
  const APValue *Value = Variable.evaluateValue();
  if (!Value || !isPlainData(*Value))
    return;
  Expr *Argument = ConstantExpr::Create(Context, Variable.getInit(), *Value);
  Variable.addAttr(AnnotateAttr::CreateImplicit(
      Context, SourceFacts::ValueAnnotation, &Argument, 1));
}

namespace {

class SymbolMender : public ASTConsumer {
public:
  explicit SymbolMender(CompilerInstance &Compiler) : Compiler(Compiler) {}

private:
  CompilerInstance &Compiler;
  llvm::SmallVector<const FunctionDecl *> Kernels;
  /// The device variables that clang emits only if they are used.
  llvm::SmallVector<VarDecl *> Deferred;

  void visit(Decl &D) {
    if (D.isInvalidDecl())
      return;
    if (const FunctionDecl *Function = D.getAsFunction()) {
      if (Function->hasAttr<CUDAGlobalAttr>())
        Kernels.push_back(Function);
    } else if (D.isTemplated()) {
      return; // Instantiations arrive on their own.
    } else if (auto *Variable = dyn_cast<VarDecl>(&D)) {
      if (!D.getLangOpts().CUDAIsDevice)
        return annotateWithValue(*Variable);
      keepInGlobalMemory(*Variable);
      if (isDeclaredForDevice(D) && Variable->isThisDeclarationADefinition() &&
          !D.getASTContext().DeclMustBeEmitted(Variable))
        Deferred.push_back(Variable);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, RecordDecl>(D)) {
      for (Decl *Member : cast<DeclContext>(D).decls())
        visit(*Member);
    }
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      visit(*D);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override {
    visit(*Variable);
  }

  /// Clang would emit the variables that the host uses in the order of their
  /// addresses in its own memory, which differs from run to run.
  void emitInSourceOrder(ASTContext &Context) {
    auto IsUsedByHost = [&](const VarDecl *Each) {
      return Context.CUDADeviceVarODRUsedByHost.contains(Each);
    };
    for (VarDecl *Variable : std::exchange(Deferred, {}))
      if (llvm::any_of(Variable->redecls(), IsUsedByHost) &&
          !Variable->hasAttr<UsedAttr>()) {
        Variable->addAttr(UsedAttr::CreateImplicit(Context));
        Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Variable));
      }
  }

  /// Clang lists the kernels of other files that this one launches, and
  /// dialect/Symbols.cpp goes by that list. This adds those in tables.
  void HandleTranslationUnit(ASTContext &Context) override {
    emitInSourceOrder(Context);
    const LangOptions &Language = Context.getLangOpts();
    if (!Language.CUDAIsDevice || !Language.GPURelocatableDeviceCode)
      return;
    auto Note = [&](const FunctionDecl *Kernel) {
      if (Kernel->isUsed() && !Kernel->isDefined())
        Context.CUDAExternalDeviceDeclODRUsedByHost.insert(Kernel);
    };
    for (const FunctionDecl *Kernel : Kernels)
      if (const auto *Template = Kernel->getDescribedFunctionTemplate())
        for_each(Template->specializations(), Note);
      else
        Note(Kernel);
  }
};

} // namespace

Consumer createSymbolMender(CompilerInstance &Compiler) {
  return std::make_unique<SymbolMender>(Compiler);
}

} // namespace cucheck

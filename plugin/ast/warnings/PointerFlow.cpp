#include "ast/warnings/PointerFlow.h"

#include "ast/Syntax.h"
#include "ast/warnings/ApiCall.h"

#include <set>

using namespace clang;

namespace cucheck::warnings {

/// Appends the names that lead to \p Object, if it is reached by names alone.
static bool findPath(const Expr *Object,
                     SmallVectorImpl<const ValueDecl *> &Path) {
  Object = Object->IgnoreParenImpCasts();
  if (const auto *Member = dyn_cast<MemberExpr>(Object)) {
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    if (!Field || Field->getParent()->isUnion() ||
        !findPath(Member->getBase(), Path))
      return false;
    Path.push_back(Field);
    return true;
  }
  Path.push_back(variableOf(Object));
  return Path.back() || isa<CXXThisExpr>(Object);
}

/// A reference is left out: it may be another name for any pointer.
static bool isTrackable(const ValueDecl *D) {
  return D && D->getType()->isPointerType() &&
         !D->getType().isVolatileQualified();
}

static bool mayHoldPointers(QualType Type) {
  const clang::Type *Element = Type->getBaseElementTypeUnsafe();
  return !Element->isArithmeticType() && !Element->isEnumeralType();
}

/// Whether a library call is handed no means to change a tracked pointer.
static bool isHarmless(const CallExpr &Call) {
  if (isa<CUDAKernelCallExpr>(Call))
    return true;
  StringRef Name = libraryCallee(Call);
  if (Name.empty() || !(isInCudaRuntimeHeader(*Call.getDirectCallee()) ||
                        Call.getDirectCallee()->isExternC()))
    return false;
  return Name == "__cudaPushCallConfiguration" ||
         none_of(Call.arguments(), [](const Expr *Argument) {
           QualType Type = stripPointerCasts(Argument)->getType();
           return mayHoldPointers(Type->isPointerType() ? Type->getPointeeType()
                                                        : Type);
         });
}

static Space spaceOf(const ApiCall &Allocator) {
  if (Allocator.Name == "cudaMallocManaged")
    return Space::Managed;
  if (is_contained({"cudaMallocHost", "cudaHostAlloc"}, Allocator.Name))
    return Space::Pinned;
  // A pool that is named may be one of host memory.
  bool NamesPool = is_contained({"cudaMallocAsync", "cudaMallocFromPoolAsync"},
                                Allocator.Name) &&
                   Allocator.Node->getNumArgs() > 3;
  return NamesPool ? Space::Unknown : Space::Device;
}

static bool isHostVariable(const VarDecl &Variable) {
  return !Variable.getType()->isReferenceType() &&
         none_of(Variable.attrs(), [](const Attr *A) {
           return isa<CUDADeviceAttr, CUDAConstantAttr, CUDASharedAttr,
                      HIPManagedAttr>(A) ||
                  (isa<AnnotateAttr, SectionAttr>(A) && !A->isImplicit());
         });
}

static bool isNotReplaced(DeclarationName Name, const ASTContext &Context) {
  return llvm::all_of(Context.getTranslationUnitDecl()->lookup(Name),
                      [](const Decl *D) { return isLibraryDecl(*D); });
}

static bool hasStandardMalloc(const ASTContext &Context) {
  return isNotReplaced(&Context.Idents.get("malloc"), Context);
}

/// The library's operator new calls malloc.
static bool hasStandardNew(const ASTContext &Context) {
  auto &Names = Context.DeclarationNames;
  return hasStandardMalloc(Context) &&
         isNotReplaced(Names.getCXXOperatorName(OO_New), Context) &&
         isNotReplaced(Names.getCXXOperatorName(OO_Array_New), Context);
}

static Target elementsOf(const Expr &Object) {
  if (containerElement(Object).isNull())
    return {};
  const auto *Class = cast<ClassTemplateSpecializationDecl>(
      Object.getType()->getAsCXXRecordDecl());
  if (Class->getName() != "vector" || !hasStandardNew(Class->getASTContext()))
    return {};
  const auto *Allocator =
      Class->getTemplateArgs()[1].getAsType()->getAsCXXRecordDecl();
  if (identifierOf(Allocator) != "allocator" || !Allocator->isInStdNamespace())
    return {};
  return {Space::Pageable, nullptr, variableOf(&Object)};
}

static Target inside(Target Whole) {
  Whole.AtStart = false;
  return Whole;
}

Target PointerFlow::addressOf(const Expr *Object) const {
  Object = Object->IgnoreParens();
  if (const auto *Name = dyn_cast<DeclRefExpr>(Object)) {
    const VarDecl *Variable = variableOf(Name);
    if (Variable && isHostVariable(*Variable))
      return {Space::Pageable, Variable, nullptr, nullptr, true};
    return {};
  }
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Object))
    return Call->getOperator() == OO_Subscript ? elementsOf(*Call->getArg(0))
                                               : Target();
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Object);
      Subscript && Values.amount(Subscript->getIdx()) == 0U)
    return targetOf(Subscript->getBase());
  if (const Expr *Pointer = pointerBehind(Object))
    return inside(targetOf(Pointer));
  if (const auto *Member = dyn_cast<MemberExpr>(Object))
    if (isa<FieldDecl>(Member->getMemberDecl()) &&
        !Member->getMemberDecl()->getType()->isReferenceType())
      return inside(addressOf(Member->getBase()));
  return {};
}

Target PointerFlow::resultOf(const CallExpr &Call) const {
  StringRef Name = libraryCallee(Call);
  if (const auto *Method = dyn_cast<CXXMemberCallExpr>(&Call))
    return Name == "data" ? elementsOf(*Method->getImplicitObjectArgument())
                          : Target();
  if (llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc"},
                         Name) &&
      Call.getDirectCallee()->isExternC() &&
      hasStandardMalloc(Call.getDirectCallee()->getASTContext()))
    return {Space::Pageable, nullptr, nullptr, &Call, true};
  return {};
}

Target PointerFlow::targetOf(const Expr *Pointer) const {
  Pointer = Pointer->IgnoreParens();
  if (const auto *Full = dyn_cast<FullExpr>(Pointer))
    return targetOf(Full->getSubExpr());
  if (const auto *Cast = dyn_cast<CastExpr>(Pointer)) {
    switch (Cast->getCastKind()) {
    case CK_LValueToRValue:
      return Loads.lookup(Cast);
    case CK_ArrayToPointerDecay:
      return addressOf(Cast->getSubExpr());
    case CK_NullToPointer:
      return {Space::Unset};
    case CK_NoOp:
    case CK_BitCast:
      return targetOf(Cast->getSubExpr());
    default:
      return {};
    }
  }
  if (const Expr *Object = addressedBy(Pointer))
    return addressOf(Object);
  if (const Expr *Base = offsetPointer(Pointer))
    return inside(targetOf(Base));
  if (const auto *Call = dyn_cast<CallExpr>(Pointer))
    return resultOf(*Call);
  const auto *New = dyn_cast<CXXNewExpr>(Pointer);
  const FunctionDecl *Operator = New ? New->getOperatorNew() : nullptr;
  if (Operator && Operator->isReplaceableGlobalAllocationFunction() &&
      hasStandardNew(Operator->getASTContext()))
    return {Space::Pageable, nullptr, nullptr, New, true};
  return {};
}

/// Whether code that does not name \p Name here may change it.
bool PointerFlow::isShared(const Path &Name) const {
  return !Name.front() || Values.escapes(*cast<VarDecl>(Name.front())) ||
         any_of(drop_end(Name), [](const ValueDecl *Step) {
           return !Step->getType()->isRecordType();
         });
}

void PointerFlow::forgetShared(State &Known) const {
  std::erase_if(Known,
                [&](const auto &Entry) { return isShared(Entry.first); });
}

void PointerFlow::store(const Expr &Object, const Target &Value,
                        State &Known) const {
  Path Name;
  bool IsNamed = findPath(&Object, Name);
  if (!IsNamed || !isTrackable(Name.back()))
    forgetShared(Known);
  if (!IsNamed)
    return;
  // The same member of another object may be this one under another name.
  std::erase_if(Known, [&](const auto &Entry) {
    return is_contained(Entry.first, Name.back()) &&
           (Entry.first.front() == Name.front() || isShared(Entry.first));
  });
  if (isTrackable(Name.back()) && Value.Where != Space::Unknown)
    Known[Name] = Value;
}

void PointerFlow::declare(const VarDecl &Variable, State &Known) const {
  if (!Variable.hasLocalStorage())
    return;
  const Expr *Initial = Variable.getInit();
  if (const auto *List = dyn_cast_or_null<InitListExpr>(Initial))
    if (List->getNumInits() == 1)
      Initial = List->getInit(0);
  std::erase_if(Known,
                [&](const auto &Entry) { return Entry.first[0] == &Variable; });
  if (isTrackable(&Variable))
    Known[{&Variable}] = Initial ? targetOf(Initial) : Target{Space::Unset};
}

void PointerFlow::transfer(const Stmt &S, State &Known) {
  auto Load = [&](const Expr &Object) {
    Path Name;
    auto Entry = findPath(&Object, Name) ? Known.find(Name) : Known.end();
    return Entry == Known.end() ? Target() : Entry->second;
  };
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(&S)) {
    if (Cast->getCastKind() == CK_LValueToRValue &&
        Cast->getType()->isPointerType())
      Loads[Cast] = Load(*Cast->getSubExpr());
  } else if (const auto *Declarations = dyn_cast<DeclStmt>(&S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D))
        declare(*Variable, Known);
  } else if (const Expr *Object = writtenBy(S)) {
    const auto *Binary = dyn_cast<BinaryOperator>(&S);
    if (mayHoldPointers(Object->getType()))
      store(*Object,
            Binary && Binary->getOpcode() == BO_Assign
                ? targetOf(Binary->getRHS())
                : inside(Load(*Object)),
            Known);
    else if (const Expr *Pointer = pointerBehind(Object);
             Pointer && addressedBy(Pointer))
      forgetShared(Known); // As in `*(uintptr_t *)&pointer = address`.
  } else if (const auto *Call = dyn_cast<CallExpr>(&S)) {
    std::optional<ApiCall> Api = ApiCall::match(S);
    if (const Expr *Out = Api && Api->Out ? addressedBy(Api->Out) : nullptr)
      store(*Out, {spaceOf(*Api), nullptr, nullptr, Call, true}, Known);
    else if (!isHarmless(*Call))
      forgetShared(Known);
  } else if (const auto *Construction = dyn_cast<CXXConstructExpr>(&S)) {
    if (identifierOf(Construction->getConstructor()->getParent()) != "dim3")
      forgetShared(Known);
  } else if (isa<AsmStmt, AtomicExpr, CXXDeleteExpr>(S)) {
    forgetShared(Known);
  }
}

bool PointerFlow::canTake(const CFGBlock &Block, unsigned Successor) const {
  const Stmt *Branch = Block.getTerminatorStmt();
  if (!isa_and_nonnull<IfStmt, ForStmt, WhileStmt, DoStmt, BinaryOperator,
                       ConditionalOperator>(Branch))
    return true;
  std::optional<llvm::APSInt> Test =
      Values.constant(dyn_cast_or_null<Expr>(Block.getTerminatorCondition()));
  return !Test || Test->isZero() == (Successor == 1);
}

/// Keeps what \p Into and \p Other agree on. Returns whether \p Into changed.
template <typename Map> static bool intersect(Map &Into, const Map &Other) {
  Map Common;
  for (const auto &[Name, Mine] : Into) {
    auto Theirs = Other.find(Name);
    if (Theirs == Other.end() || Theirs->second.Where != Mine.Where)
      continue;
    if (Mine == Theirs->second)
      Common[Name] = Mine;
    else if (Mine.isSameObject(Theirs->second))
      Common[Name] = inside(Mine);
    else
      Common[Name] = {Mine.Where};
  }
  return std::exchange(Into, Common) != Common;
}

void PointerFlow::solve(const CFG &Graph) {
  // Blocks are numbered from the exit backwards.
  auto Earlier = [](const CFGBlock *A, const CFGBlock *B) {
    return A->getBlockID() > B->getBlockID();
  };
  std::set<const CFGBlock *, decltype(Earlier)> Pending(Earlier);
  std::vector<std::optional<State>> AtEntry(Graph.getNumBlockIDs());
  auto Enter = [&](const CFGBlock &Block, const State &Known) {
    std::optional<State> &Entry = AtEntry[Block.getBlockID()];
    if (!Entry)
      Entry = Known;
    else if (!intersect(*Entry, Known))
      return;
    Pending.insert(&Block);
  };
  // The graph has no edges from the calls that may throw.
  for (const CFGBlock *Block : Graph)
    if (Block == &Graph.getEntry() ||
        isa_and_nonnull<CXXCatchStmt>(Block->getLabel()))
      Enter(*Block, {});

  while (!Pending.empty()) {
    const CFGBlock &Block = *Pending.extract(Pending.begin()).value();
    State Known = *AtEntry[Block.getBlockID()];
    for (const CFGElement &Element : Block) {
      if (std::optional<CFGStmt> S = Element.getAs<CFGStmt>()) {
        Reached.insert(S->getStmt());
        transfer(*S->getStmt(), Known);
      } else {
        forgetShared(Known);
      }
    }
    for (auto [Index, Successor] : enumerate(Block.succs()))
      if (Successor && canTake(Block, Index))
        Enter(*Successor, Known);
  }
}

PointerFlow::PointerFlow(const FunctionDecl &Function, Variables &Values)
    : Values(Values) {
  CFG::BuildOptions Options;
  Options.setAllAlwaysAdd();
  Options.AddImplicitDtors = true;
  Options.AddTemporaryDtors = true;
  if (std::unique_ptr<CFG> Graph = CFG::buildCFG(
          &Function, Function.getBody(), &Function.getASTContext(), Options))
    solve(*Graph);
  forEachNode(Function.getBody(), [&](const Stmt &S) {
    if (Reached.erase(&S))
      Statements.push_back(&S);
  });
}

} // namespace cucheck::warnings

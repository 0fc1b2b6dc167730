#include "ast/warnings/Buffers.h"

#include "clang/AST/TypeLoc.h"

using namespace clang;

namespace cucheck::warnings {

static const UnaryExprOrTypeTraitExpr *asSizeof(const Stmt &S) {
  const auto *Trait = dyn_cast<UnaryExprOrTypeTraitExpr>(&S);
  return Trait && Trait->getKind() == UETT_SizeOf ? Trait : nullptr;
}

static const BinaryOperator *asProduct(const Expr &E) {
  const auto *Binary = dyn_cast<BinaryOperator>(&E);
  return Binary && Binary->getOpcode() == BO_Mul ? Binary : nullptr;
}

static bool holdsSizeof(const Expr *E, Variables &Values, unsigned Budget) {
  return Budget == 0 || anyNode(E, [&](const Stmt &S) {
           const auto *Name = dyn_cast<DeclRefExpr>(&S);
           const Expr *Value = Values.definitionOf(Name);
           return asSizeof(S) ||
                  (Value && holdsSizeof(Value, Values, Budget - 1));
         });
}

static void multiply(Product &Result, const Expr &Written, Variables &Values,
                     unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 10, MaxDefinitions = 6;
  const Expr *E = Written.IgnoreParenCasts();
  if (const Expr *Value = Values.definitionOf(E)) {
    Value = Value->IgnoreParenCasts();
    if (asProduct(*Value) || asSizeof(*Value) || Values.definitionOf(Value))
      E = Value;
  }
  if (Depth < MaxDepth) {
    if (const BinaryOperator *Both = asProduct(*E)) {
      multiply(Result, *Both->getLHS(), Values, Depth + 1);
      return multiply(Result, *Both->getRHS(), Values, Depth + 1);
    }
    if (E != Written.IgnoreParenCasts() && !asSizeof(*E))
      return multiply(Result, *E, Values, Depth + 1);
  }

  if (std::optional<uint64_t> Value = Values.amount(E))
    Result.Constant = llvm::SaturatingMultiply(Result.Constant, *Value);
  else if (Values.isSettled(*E))
    Result.Unknowns.push_back(variableOf(E));
  else
    Result.Unknowns.push_back(E);

  if (const UnaryExprOrTypeTraitExpr *Size = asSizeof(*E))
    return Result.Sizeofs.push_back(Size);
  Result.Factors.push_back(E);
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  Result.IsRescaled |= (Binary && (Binary->getOpcode() == BO_Div ||
                                   Binary->getOpcode() == BO_Shr)) ||
                       holdsSizeof(E, Values, MaxDefinitions);
}

Product factorize(const Expr &Size, Variables &Values) {
  Product Result;
  multiply(Result, Size, Values);
  llvm::sort(Result.Unknowns);
  return Result;
}

Product lengthOf(const DeclaratorDecl &Declared, Variables &Values) {
  Product Length;
  const TypeSourceInfo *Written = Declared.getTypeSourceInfo();
  for (TypeLoc Part = Written ? Written->getTypeLoc() : TypeLoc(); Part;) {
    auto Array = Part.getUnqualifiedLoc().getAs<ConstantArrayTypeLoc>();
    if (!Array || !Array.getSizeExpr())
      break;
    multiply(Length, *Array.getSizeExpr(), Values);
    Part = Array.getElementLoc();
  }
  return Length;
}

bool areEqualByDesign(const Product &One, const Product &Other,
                      const Scope &In) {
  auto Spellings = [&](const Product &Each) {
    std::multiset<std::string> Words;
    for (const Expr *Factor : Each.Factors) {
      // A variable may be just another name for a macro.
      const Expr *Value = In.Values.definitionOf(Factor);
      Words.insert(
          spelling(Value && Value->getBeginLoc().isMacroID() ? *Value : *Factor,
                   In.Context));
    }
    return Words;
  };
  return !One.Unknowns.empty() || Spellings(One) == Spellings(Other);
}

/// Fills in the size of the object that \p B lies in.
static void measure(Buffer &B, const Scope &In) {
  Product Bytes;
  const Expr *Allocation = B.Memory.Allocation;
  if (const VarDecl *Variable = B.Memory.Variable) {
    const RecordDecl *Record = Variable->getType()->getAsRecordDecl();
    // An extern declaration can stand for a larger object.
    if ((Record && Record->hasFlexibleArrayMember()) ||
        !Variable->getDefinition())
      return;
    Bytes.Factors = lengthOf(*Variable, In.Values).Factors;
    Bytes.Constant = bytesIn(Variable->getType(), In.Context);
    B.IsSizedByType = true;
  } else if (const auto *New = dyn_cast_or_null<CXXNewExpr>(Allocation)) {
    if (New->isArray() && !New->getArraySize())
      return;
    if (New->isArray())
      Bytes = factorize(**New->getArraySize(), In.Values);
    Bytes.Constant = llvm::SaturatingMultiply(
        Bytes.Constant, bytesIn(New->getAllocatedType(), In.Context));
    B.IsSizedByType = true;
  } else if (const auto *Call = dyn_cast_or_null<CallExpr>(Allocation)) {
    std::optional<ApiCall> Api = ApiCall::match(*Call);
    if (Call->getNumArgs() == 0 || (Api && Api->IsPitched))
      return;
    if (libraryCallee(*Call) == "calloc")
      multiply(Bytes, *Call->getArg(0), In.Values);
    multiply(Bytes, Api ? *Api->Size : *Call->getArg(Call->getNumArgs() - 1),
             In.Values);
    llvm::sort(Bytes.Unknowns);
    B.IsSizedByType = !Bytes.Sizeofs.empty();
  } else {
    return;
  }
  if (Bytes.Constant)
    B.Bytes = Bytes;
}

/// The last type other than void that \p Pointer is made to point to.
static QualType viewedAs(const Expr *Pointer) {
  while (true) {
    Pointer = Pointer->IgnoreParens();
    QualType Pointee = Pointer->getType()->getPointeeType();
    const auto *Cast = dyn_cast<CastExpr>(Pointer);
    if (Pointee.isNull() || !Pointee->isVoidType() || !Cast)
      return Pointee;
    Pointer = Cast->getSubExpr();
  }
}

SmallVector<Buffer, 2> buffersOf(const ApiCall &Call, const Scope &In) {
  SmallVector<Buffer, 2> Buffers;
  auto Add = [&](const Expr *Pointer, QualType Type, const Target &Memory) {
    Type = Type.isNull() ? In.Context.VoidTy : Type.getCanonicalType();
    Type = In.Context.getBaseElementType(Type).getUnqualifiedType();
    Buffers.push_back(
        {Pointer, Type, bytesIn(Type, In.Context), Memory, {}, false});
    measure(Buffers.back(), In);
  };
  if (const Expr *Out = Call.Out ? stripPointerCasts(Call.Out) : nullptr) {
    QualType Stored = Out->getType()->getPointeeType();
    Add(addressedBy(Out) ? addressedBy(Out) : Out,
        Stored.isNull() ? Stored : Stored->getPointeeType(), {});
  }
  if (Call.Symbol) {
    const Expr *Symbol = Call.Symbol->IgnoreParenImpCasts();
    const VarDecl *Variable = variableOf(Symbol);
    if (Variable && Variable->hasGlobalStorage() &&
        (Variable->hasAttr<CUDADeviceAttr>() ||
         Variable->hasAttr<CUDAConstantAttr>()))
      Add(Symbol, Variable->getType(),
          {Space::Device, Variable, nullptr, nullptr, true});
    else
      Add(Symbol, {}, {});
  }
  for (const Expr *Pointer : {Call.To, Call.From})
    if (Pointer)
      Add(stripPointerCasts(Pointer), viewedAs(Pointer),
          In.Flow.targetOf(Pointer));
  return Buffers;
}

std::string elementSizeof(const Buffer &B, const Scope &In) {
  // Naming the pointer keeps a template right for all its arguments.
  std::string Name = spelling(*B.Pointer, In.Context);
  QualType Type = B.Pointer->getType();
  const clang::Type *Next = Type->getPointeeOrArrayElementType();
  if (const ArrayType *Array = In.Context.getAsArrayType(Type))
    Next = Array->getElementType().getTypePtr();
  if (!Name.empty() && !isa<BinaryOperator, ConditionalOperator>(B.Pointer) &&
      !addressedBy(B.Pointer) && Next != Type.getTypePtr() &&
      In.Context.hasSameUnqualifiedType(QualType(Next, 0), B.Element))
    return "sizeof(*" + Name + ")";
  return "sizeof(" + B.Element.getAsString(In.Context.getPrintingPolicy()) +
         ")";
}

} // namespace cucheck::warnings

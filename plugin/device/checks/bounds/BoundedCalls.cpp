#include "device/checks/bounds/BoundedCalls.h"

#include "device/model/Target.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral Suffix = "__bounded";
/// Each possible target costs an indirect call one comparison.
static constexpr size_t MaxTargets = 16;

static bool isDirectCall(const Use &U) {
  const auto *Call = dyn_cast<CallInst>(U.getUser());
  return Call && Call->isCallee(&U) && Call->getCalledFunction() &&
         !Call->isMustTailCall();
}

static bool canBeBounded(const Function &F) {
  return !isKernel(F) && !F.isVarArg() && !F.isInterposable() &&
         none_of(instructions(F), [](const Instruction &I) {
           const auto *Call = dyn_cast<CallInst>(&I);
           return Call && Call->isMustTailCall();
         });
}

/// Drops what would be wrong of a function that returns a struct.
static AttributeList forStructResult(AttributeList List, const Function &F) {
  List =
      List.removeAttributesAtIndex(F.getContext(), AttributeList::ReturnIndex);
  for (unsigned I = 0; I < F.arg_size(); ++I)
    List = List.removeParamAttribute(F.getContext(), I, Attribute::Returned);
  return List;
}

static Function *moveBody(Function &F, BoundedSignature &Signature,
                          bool IsPublic) {
  IRBuilder<> B(F.getContext());
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Signature.LaunchParameter = Parameters.size();
  Parameters.append({B.getInt32Ty(), B.getInt64Ty()});
  for (Argument &A : F.args())
    if (A.getType() == B.getPtrTy() && !A.hasByValAttr() &&
        (IsPublic || !A.use_empty())) {
      Signature.Pointers.emplace_back(A.getArgNo(), Parameters.size());
      Parameters.append(BoundsWords, B.getInt64Ty());
    }
  Type *Result = F.getReturnType();
  Signature.ReturnsBounds = Result == B.getPtrTy();
  if (Signature.ReturnsBounds)
    Result =
        StructType::get(Result, B.getInt64Ty(), B.getInt64Ty(), B.getInt64Ty());

  Function *Bounded =
      Function::Create(FunctionType::get(Result, Parameters, false),
                       F.getLinkage(), F.getName() + Suffix, F.getParent());
  Bounded->copyAttributesFrom(&F);
  Bounded->setLinkage(GlobalValue::InternalLinkage);
  Bounded->copyMetadata(&F, 0);
  F.clearMetadata();
  Bounded->splice(Bounded->begin(), &F);
  for (auto [Old, New] : zip(F.args(), Bounded->args()))
    Old.replaceAllUsesWith(&New);
  if (!Signature.ReturnsBounds)
    return Bounded;

  Bounded->setAttributes(forStructResult(F.getAttributes(), F));
  for (BasicBlock &Block : *Bounded)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      Return->setOperand(0, InsertValueInst::Create(PoisonValue::get(Result),
                                                    Return->getOperand(0), 0,
                                                    "", Return->getIterator()));
  return Bounded;
}

static void redirect(CallInst &Call, Function &Bounded, bool ReturnsBounds) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments(Call.args());
  for (Argument &Added : drop_begin(Bounded.args(), Arguments.size()))
    Arguments.push_back(PoisonValue::get(Added.getType()));
  CallInst *New = B.CreateCall(&Bounded, Arguments);
  New->setCallingConv(Call.getCallingConv());
  New->setAttributes(ReturnsBounds ? forStructResult(Call.getAttributes(),
                                                     *Call.getCalledFunction())
                                   : Call.getAttributes());
  Value *Result = ReturnsBounds ? B.CreateExtractValue(New, 0) : New;
  Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
}

static void addForwardingBody(Function &F, Function &Target) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  CallInst *Call =
      B.CreateCall(&Target, SmallVector<Value *>(make_pointer_range(F.args())));
  Call->setCallingConv(F.getCallingConv());
  Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  if (Call->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Call);
}

Function *BoundedFunctions::bound(Function &F, bool IsPublic) {
  BoundedSignature Signature;
  Function *Bounded = moveBody(F, Signature, IsPublic);
  bool Stays = !F.isDiscardableIfUnused() || !all_of(F.uses(), isDirectCall);
  // This call of itself is redirected below, like any other.
  if (Stays)
    addForwardingBody(F, F);
  for (Use &U : make_early_inc_range(F.uses()))
    if (isDirectCall(U))
      redirect(*cast<CallInst>(U.getUser()), *Bounded, Signature.ReturnsBounds);
  if (!Stays)
    F.eraseFromParent();
  Signatures[Bounded] = Signature;
  return Bounded;
}

static bool mayBeInOtherFile(const Function &F, const SourceFacts &Facts) {
  return F.isDeclaration() && !F.isIntrinsic() && !isSystemCall(F) &&
         !isToolkitFunction(F, Facts) && canBeBounded(F) &&
         any_of(F.uses(), isDirectCall);
}

void BoundedFunctions::create(ArrayRef<Function *> Functions,
                              const SourceFacts &Facts) {
  if (Functions.empty())
    return;
  Module &M = *Functions.front()->getParent();
  SmallVector<Function *> Declared;
  for (Function &F : M)
    if (Facts.IsRelocatable && mayBeInOtherFile(F, Facts))
      Declared.push_back(&F);
  for (Function *F : Functions) {
    bool IsPublic = Facts.IsRelocatable && F->hasExternalLinkage();
    if (!canBeBounded(*F) || !(IsPublic || any_of(F->uses(), isDirectCall)))
      continue;
    if (Function *Bounded = bound(*F, IsPublic); IsPublic)
      Public.push_back(Bounded);
  }
  for (Function *F : Declared) {
    Function *Forwarder = Function::Create(F->getFunctionType(),
                                           GlobalValue::InternalLinkage, "", M);
    Forwarder->setAttributes(F->getAttributes());
    Forwarder->setCallingConv(F->getCallingConv());
    F->replaceUsesWithIf(Forwarder, isDirectCall);
    addForwardingBody(*Forwarder, *F);
    Function *Fallback = bound(*Forwarder, /*IsPublic=*/true);
    Fallback->setName(F->getName() + Suffix);
    Fallback->setLinkage(GlobalValue::WeakAnyLinkage);
  }
}

// The linker keeps the calls of a weak function that it has replaced. If @f
// called the public @f__bounded, that would look like a recursion.
void BoundedFunctions::publish() {
  for (Function *Body : Public) {
    Function *Front =
        Function::Create(Body->getFunctionType(), GlobalValue::ExternalLinkage,
                         "", Body->getParent());
    Front->setAttributes(Body->getAttributes());
    Front->takeName(Body);
    Body->setName(Front->getName() + "_body");
    addForwardingBody(*Front, *Body);
  }
}

void promoteIndirectCalls(ArrayRef<Function *> Functions) {
  DenseMap<FunctionType *, SmallVector<Function *>> Targets;
  SmallVector<CallInst *> Calls;
  for (Function *F : Functions) {
    if (canBeBounded(*F) && isAddressTaken(*F) &&
        containsPointer(F->getFunctionType()))
      Targets[F->getFunctionType()].push_back(F);
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I))
        if (Call->isIndirectCall() && !Call->isMustTailCall())
          Calls.push_back(Call);
  }
  for (CallInst *Call : Calls)
    for (Function *Target :
         ArrayRef(Targets[Call->getFunctionType()]).take_front(MaxTargets))
      if (isLegalToPromote(*Call, Target))
        promoteCallWithIfThenElse(*Call, Target);
}

const BoundedSignature *BoundedFunctions::find(const Function *F) const {
  auto Found = Signatures.find(F);
  return Found == Signatures.end() ? nullptr : &Found->second;
}

} // namespace cucheck

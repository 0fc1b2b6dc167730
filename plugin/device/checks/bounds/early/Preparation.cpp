// Keeps the optimiser from deleting the evidence that the checks need.

#include "device/checks/bounds/early/Early.h"

#include "common/Annotations.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/Target.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cucheck {

static constexpr StringLiteral HolderName = "__cucheck.hold_shared";

/// What indexes an array, or lets it decay, at \p U or after the conditional
/// operators that it goes into. May be null.
static GetElementPtrInst *indexingOf(User *U) {
  constexpr unsigned MaxConditions = 8;
  for (unsigned I = 0;
       I < MaxConditions && isa<PHINode, SelectInst>(U) && U->hasOneUse(); ++I)
    U = U->user_back();
  auto *Index = dyn_cast<GetElementPtrInst>(U);
  return Index && Index->getSourceElementType()->isArrayTy() &&
                 Index->getNumIndices() >= 2 &&
                 Index->getAddressSpace() == GenericSpace
             ? Index
             : nullptr;
}

/// Only indexing the array or letting it decay confines a pointer to it. A
/// copy constructor, for one, starts at a member and goes on to the next.
static void bindMember(CallInst &Annotation, unsigned Variable,
                       bool FillsOwner) {
  Value *Address = Annotation.getArgOperand(0);
  IRBuilder<> B(&Annotation);
  for (Use &U : make_early_inc_range(Annotation.uses())) {
    GetElementPtrInst *Index = indexingOf(U.getUser());
    // If the array is all that its struct holds, an array of such structs is
    // often walked as one array of numbers.
    if (!Index || (FillsOwner && Index->hasAllZeroIndices()))
      continue;
    if (uint64_t Length = Index->getDataLayout().getTypeAllocSize(
            Index->getSourceElementType()))
      U.set(MemberPlaceholder{Variable, Length}.emit(B, Address));
  }
  Annotation.replaceAllUsesWith(Address);
  Annotation.eraseFromParent();
}

/// Marks where the source leaves a member on purpose, as container_of does.
/// From there on the pointer is not confined to the member.
static void markMemberExits(Function &F, const SourceFacts &Facts) {
  for (Instruction &I : instructions(F)) {
    auto *Step = dyn_cast<GetElementPtrInst>(&I);
    const DebugLoc &At = I.getDebugLoc();
    if (!Step || !At || Step->getAddressSpace() != GenericSpace ||
        !Facts.StepsOutOfMembers.count({At.getLine(), At.getCol()}))
      continue;
    IRBuilder<> B(Step);
    Step->setOperand(0, MemberPlaceholder{0, MemberPlaceholder::Exit}.emit(
                            B, Step->getOperand(0)));
  }
}

static void bindMembers(Module &M, const SourceFacts &Facts) {
  SmallVector<std::pair<CallInst *, unsigned>> Found;
  for (Function &F : M)
    if (F.getIntrinsicID() == Intrinsic::ptr_annotation)
      for (User *U : F.users())
        if (int Variable = annotatedIndex(*U->getOperand(1)); Variable >= 0)
          Found.emplace_back(cast<CallInst>(U), Variable);
  for (auto [Annotation, Variable] : Found)
    bindMember(*Annotation, Variable, Facts.Variables[Variable].FillsOwner);
  // With separate compilation, another file may pass a member's bounds.
  if (!Found.empty() || Facts.IsRelocatable)
    for (Function &F : M)
      if (!isLibraryFunction(F, Facts))
        markMemberExits(F, Facts);
}

static bool isUsersShared(const Value &V, const SourceFacts &Facts) {
  const auto *Global = dyn_cast<GlobalVariable>(&V);
  return Global && Global->getAddressSpace() == SharedSpace &&
         Global->hasLocalLinkage() && variableFacts(V, Facts);
}

/// Stops two optimisations that would add or delete a bug: reading through a
/// reference ahead of its guard, and dropping a path on which a pointer is
/// null.
static void withdrawPromises(Function &F) {
  auto Strip = [](auto &Holder) {
    Holder.removeRetAttr(Attribute::Dereferenceable);
    for (unsigned N = 0; N < Holder.arg_size(); ++N) {
      Holder.removeParamAttr(N, Attribute::Dereferenceable);
      Holder.removeParamAttr(N, Attribute::DereferenceableOrNull);
    }
  };
  Strip(F);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Strip(*Call);
  if (!F.isDeclaration())
    F.addFnAttr(Attribute::NullPointerIsValid);
}

/// Adds a function that reads each, and that no check sees. To list them as
/// used would take their addresses, and they could then alias any pointer.
static void holdSharedVariables(Module &M, const SourceFacts &Facts) {
  IRBuilder<> B(M.getContext());
  Function *Holder =
      Function::Create(FunctionType::get(B.getVoidTy(), false),
                       GlobalValue::AvailableExternallyLinkage, HolderName, M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Holder));
  for (GlobalVariable &Global : M.globals())
    if (isUsersShared(Global, Facts))
      B.CreateLoad(B.getInt8Ty(), &Global, /*isVolatile=*/true);
  B.CreateRetVoid();
  appendToCompilerUsed(M, Holder);
}

void prepareForOptimizer(Module &M, const SourceFacts &Facts) {
  bindMembers(M, Facts);
  bindAnnotations(M);
  for_each(M, withdrawPromises);

  holdSharedVariables(M, Facts);

  for (StringRef Name : {"malloc", "free"})
    if (Function *F = M.getFunction(Name); F && F->isDeclaration()) {
      F->addFnAttr(Attribute::NoBuiltin);
      F->removeFnAttr(Attribute::AllocSize);
      for (User *U : F->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Call->removeFnAttr(Attribute::AllocSize);
    }
}

void releaseSharedVariables(Module &M, const SourceFacts &Facts) {
  Function *Holder = M.getFunction(HolderName);
  removeFromUsedLists(M, [&](Constant *C) { return C == Holder; });
  Holder->removeDeadConstantUsers();
  Holder->eraseFromParent();
  for (GlobalVariable &Global : make_early_inc_range(M.globals()))
    if (isUsersShared(Global, Facts)) {
      Global.removeDeadConstantUsers();
      if (Global.use_empty())
        Global.eraseFromParent();
    }
}

} // namespace cucheck

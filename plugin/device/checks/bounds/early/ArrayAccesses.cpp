// Marks the accesses whose bugs the optimiser would delete, or whose types it
// would drop: those to local variables, constant tables and array members.
//
//   %p = getelementptr [4 x i32], ptr %local, i64 0, i64 %i
//   store i32 0, ptr %p
// gains, before the store, a BoundsPlaceholder for 4 bytes at %i * 4 of 16. If
// unrolling makes the offset a constant in range, the placeholder is removed.

#include "device/checks/bounds/early/Early.h"

#include "common/Annotations.h"
#include "device/core/Flatten.h"
#include "device/model/Accesses.h"
#include "device/model/BoundsPlaceholders.h"
#include "device/model/Derivations.h"
#include "device/model/Roots.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cucheck {

/// Holds the abi::AccessFlags of the accesses that an instruction is marked
/// for.
static constexpr StringLiteral MarkedKind = "cucheck.marked";

static SmallVector<Access> accessesOf(const Derivations &Pointers,
                                      Function &F) {
  SmallSetVector<Instruction *, 16> Users;
  for (Value *Pointer : Pointers.all())
    for (User *U : Pointer->users())
      if (auto *I = dyn_cast<Instruction>(U); I && I->getFunction() == &F)
        Users.insert(I);
  SmallVector<Access> Found;
  for (Instruction *I : Users)
    addPlainAccesses(*I, Found);
  erase_if(Found, [&](Access &A) { return !Pointers.contains(A.Pointer); });
  return Found;
}

/// False if \p A has been marked before.
static bool markOnce(const Access &A) {
  uint64_t Flags = 0;
  if (MDNode *Node = A.I->getMetadata(MarkedKind))
    Flags = mdconst::extract<ConstantInt>(Node->getOperand(0))->getZExtValue();
  IRBuilder<> B(A.I);
  A.I->setMetadata(MarkedKind, MDNode::get(B.getContext(),
                                           ConstantAsMetadata::get(
                                               B.getInt32(Flags | A.Flags))));
  return !(Flags & A.Flags);
}

/// A slot that holds the length of \p Local while it is in scope, and else 0.
static AllocaInst *trackScope(AllocaInst &Local, Constant *Length) {
  IRBuilder<> B(&Local);
  AllocaInst *Slot = B.CreateAlloca(Length->getType());
  B.CreateStore(Length, Slot);
  for (User *U : Local.users())
    if (auto *Edge = dyn_cast<LifetimeIntrinsic>(U))
      IRBuilder<>(Edge).CreateStore(
          Edge->getIntrinsicID() == Intrinsic::lifetime_start ? Length
                                                              : B.getInt64(0),
          Slot);
  return Slot;
}

/// Emits \p Check, which is for an object of \p Length bytes, so that it holds
/// whenever the pointer of \p A comes from elsewhere.
static void emitPlaceholder(BoundsPlaceholder Check, uint64_t Length,
                            const Access &A, Derivations &Pointers) {
  IRBuilder<> B(A.I);
  if (Value *Applies = Pointers.isFromRoot(A.Pointer); Applies != B.getTrue()) {
    auto *Size = dyn_cast<ConstantInt>(Check.Size);
    // Unlike the other form, this one folds away if the offset turns out to be
    // 0.
    if (Size && Size->getZExtValue() <= Length) {
      Check.Offset = B.CreateSelect(Applies, Check.Offset, B.getInt64(0));
      Check.Length = B.CreateSelect(Applies, Check.Length, B.getInt64(Length));
    } else {
      Check.Size = B.CreateSelect(Applies, Check.Size, B.getInt64(0));
    }
  }
  if (!Check.isAlwaysSafe())
    Check.emit(B);
}

static void markVariables(ArrayRef<Value *> Roots, Function &F) {
  SmallVector<AllocaInst *> Scopes;
  // An access gets a placeholder for each root that it may come from, but only
  // in one run of this function.
  DenseSet<std::pair<Instruction *, int32_t>> Fresh;
  for (Value *Root : Roots) {
    Derivations Pointers(*Root, F);
    Variable Info = *asVariable(*Root);
    Constant *Length =
        ConstantInt::get(Type::getInt64Ty(F.getContext()), Info.Size);
    AllocaInst *Scope = nullptr;
    if (auto *Local = dyn_cast<AllocaInst>(Root))
      Scopes.push_back(Scope = trackScope(*Local, Length));
    for (const Access &A : accessesOf(Pointers, F)) {
      if (markOnce(A))
        Fresh.insert({A.I, A.Flags});
      else if (!Fresh.contains({A.I, A.Flags}))
        continue;
      IRBuilder<> B(A.I);
      BoundsPlaceholder Check{Pointers.offsetOf(A.Pointer),
                              B.CreateZExt(A.Size, B.getInt64Ty()),
                              Scope ? B.CreateLoad(B.getInt64Ty(), Scope)
                                    : static_cast<Value *>(Length),
                              static_cast<unsigned>(variableIndex(*Root)),
                              Info.Space,
                              A.Flags};
      emitPlaceholder(Check, Info.Size, A, Pointers);
    }
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Scopes, Dominators);
  // Promotion has made constants of some of the placeholders' operands. Fold
  // their casts.
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Cast = dyn_cast<IntToPtrInst>(&I))
      if (auto *Fixed = dyn_cast<Constant>(Cast->getOperand(0))) {
        I.replaceAllUsesWith(ConstantExpr::getIntToPtr(Fixed, I.getType()));
        I.eraseFromParent();
      }
  removeSafePlaceholders(F);
}

abi::Space spaceOfMember(Value *Address) {
  std::optional<Variable> Info = asVariable(*findRoots(Address).front());
  if (!Info)
    return abi::Space::Global;
  return Info->Space == abi::Space::DynamicShared ? abi::Space::Shared
                                                  : Info->Space;
}

/// A fixed step back from a member leads to the struct that it is in.
static bool leadsToOwner(Value *Pointer, Derivations &Pointers) {
  for (; Pointers.contains(Pointer) && isa<GEPOperator>(Pointer);
       Pointer = cast<User>(Pointer)->getOperand(0))
    if (auto *Fixed = dyn_cast<ConstantInt>(Pointers.offsetOf(Pointer));
        Fixed && Fixed->isNegative())
      return true;
  return false;
}

static void markMember(Instruction &Array, Derivations &Pointers,
                       const SourceFacts &Facts) {
  MemberPlaceholder Info = *asMember(Array);
  uint64_t Element = Facts.Variables[Info.Variable].Element.Size;
  for (const Access &A : accessesOf(Pointers, *Array.getFunction())) {
    IRBuilder<> B(A.I);
    Value *Offset = Pointers.offsetOf(A.Pointer);
    if (leadsToOwner(A.Pointer, Pointers))
      continue;
    // A vector load may overhang the array: three floats are often fetched as a
    // float4.
    uint64_t Length = Info.Length;
    if (auto *Size = dyn_cast<ConstantInt>(A.Size);
        Size && A.Flags == abi::Reads && Size->getZExtValue() > Element &&
        Size->getZExtValue() <= A.Promised.value())
      Length = alignTo(Length, Size->getZExtValue());
    BoundsPlaceholder Check{Offset,
                            B.CreateZExt(A.Size, B.getInt64Ty()),
                            B.getInt64(Length),
                            Info.Variable,
                            spaceOfMember(&Array),
                            A.Flags};
    emitPlaceholder(Check, Length, A, Pointers);
  }
}

/// Whether inlining may yet show more of where \p Array is or how it is used.
static bool shouldWait(Instruction &Array, const Derivations &Pointers) {
  auto IsArgument = [](Value *V) { return isa<Argument>(V); };
  if (!isKernel(*Array.getFunction()) && any_of(findRoots(&Array), IsArgument))
    return true;
  return any_of(Pointers.all(), [](Value *Pointer) {
    return any_of(Pointer->users(), [](User *U) {
      auto *Call = dyn_cast<CallBase>(U);
      return isa<ReturnInst>(U) ||
             (Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm());
    });
  });
}

/// Inner members come before those that hold them.
static SmallVector<Instruction *> membersOf(Function &F) {
  SmallVector<Instruction *> Found;
  for (Instruction &I : instructions(F))
    if (asMember(I) && !isMemberExit(I))
      Found.push_back(&I);
  std::reverse(Found.begin(), Found.end());
  return Found;
}

/// Whether inlining or lifting may yet show that \p Root is in a member.
static bool mayTurnOutMember(Value *Root) {
  if (auto *Load = dyn_cast<LoadInst>(Root))
    return !isKernel(*Load->getFunction()) ||
           isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand()));
  return !asVariable(*Root) && !asParameterWord(Root);
}

/// Needs \p F to have no members left.
static void removeNeedlessExits(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isMemberExit(I) && none_of(findRoots(&I), mayTurnOutMember)) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    }
}

static void markMembers(Function &F, const SourceFacts &Facts) {
  for (Instruction *Array : membersOf(F)) {
    Derivations Pointers(*Array, F);
    if (shouldWait(*Array, Pointers))
      continue;
    markMember(*Array, Pointers, Facts);
    Array->replaceAllUsesWith(Array->getOperand(0));
    Array->eraseFromParent();
  }
  if (membersOf(F).empty())
    removeNeedlessExits(F);
}

void markRemainingMembers(Function &F, const SourceFacts &Facts) {
  for (Instruction *Array : membersOf(F)) {
    Derivations Pointers(*Array, F);
    markMember(*Array, Pointers, Facts);
  }
}

/// Whether the optimiser may delete a bad access to \p Global. It folds a load
/// from a constant, and assumes that any index into an array of one element is
/// 0.
static bool isAtRisk(const GlobalVariable &Global, const SourceFacts &Facts) {
  const VariableFacts *Source = variableFacts(Global, Facts);
  std::optional<Variable> Info = asVariable(Global);
  return Source && Info && Info->Size &&
         ((Global.isConstant() && Global.hasDefinitiveInitializer()) ||
          Info->Size == Source->Element.Size);
}

static SmallSetVector<Value *, 8> variablesOf(Function &F,
                                              const SourceFacts &Facts) {
  SmallSetVector<Value *, 8> Found;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      if (Local->isStaticAlloca() && variableFacts(I, Facts) &&
          !isAllocaPromotable(Local))
        Found.insert(Local);
  for (GlobalVariable *Global : globalsUsedBy(F))
    if (isAtRisk(*Global, Facts))
      Found.insert(Global);
  return Found;
}

bool markArrayAccesses(Function &F, const SourceFacts &Facts, Analyses &Passes,
                       SlotFilter Stays) {
  if (F.isDeclaration())
    return false;
  SmallSetVector<Value *, 8> Roots = variablesOf(F, Facts);
  if (Roots.empty() && none_of(instructions(F), [](Instruction &I) {
        return asMember(I).has_value();
      }))
    return false;
  // Only unreachable code can define a value by itself.
  EliminateUnreachableBlocks(F);
  auto Round = [&] {
    liftSlots(F, Passes, [&](const AllocaInst &Slot) {
      return Roots.contains(const_cast<AllocaInst *>(&Slot)) ||
             (Stays && Stays(Slot));
    });
    markVariables(Roots.getArrayRef(), F);
  };
  Round();
  // Pointers that are kept in variables show once those have been lifted.
  if (Roots.remove_if([](Value *Root) {
        auto *Local = dyn_cast<AllocaInst>(Root);
        return Local && containsPointer(Local->getAllocatedType());
      }))
    Round();
  markMembers(F, Facts);
  return true;
}

} // namespace cucheck

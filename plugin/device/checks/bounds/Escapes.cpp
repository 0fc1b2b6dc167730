// Has the runtime record the biased pointers that device code lets escape (see
// abi/Bias.h).
//
//   %q = getelementptr i8, ptr %p, i64 %n
//   store ptr %q, ptr %table
// gains, before the store,
//   call void @__cucheck_escape(%q, the bounds of %p)

#include "device/checks/bounds/Bounds.h"

#include "device/model/Moves.h"
#include "device/model/Variables.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cucheck {

/// Whether the value at \p U goes where its bounds do not follow.
static bool losesBounds(const Use &U, const BoundedFunctions &Bounded) {
  auto *By = cast<Instruction>(U.getUser());
  bool IsPointer = U->getType()->isPointerTy();
  if (isa<StoreInst>(By))
    return U.getOperandNo() == 0 && !isForDebugger(U);
  if (auto *Call = dyn_cast<CallBase>(By))
    return !isa<IntrinsicInst>(Call) && !Call->isInlineAsm() &&
           runtimeCallName(*Call).empty() && Call->isArgOperand(&U) &&
           !(IsPointer && (Bounded.find(Call->getCalledFunction()) ||
                           Call->doesNotCapture(Call->getArgOperandNo(&U))));
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(By))
    return U.getOperandNo() != 0;
  if (isa<InsertValueInst>(By)) {
    const BoundedSignature *Own = Bounded.find(By->getFunction());
    return !(Own && Own->ReturnsBounds &&
             all_of(By->users(), IsaPred<ReturnInst>));
  }
  return isa<ReturnInst, InsertElementInst>(By);
}

/// Whether \p Pointer is at a fixed place in a variable, or at its end.
static bool isWithinVariable(Value *Pointer, const DataLayout &Layout) {
  int64_t Offset = 0;
  std::optional<Variable> Info =
      asVariable(*GetPointerBaseWithConstantOffset(Pointer, Offset, Layout));
  return Info && static_cast<uint64_t>(Offset) <= Info->Size;
}

/// Whether \p Pointer may differ from the pointer that its bounds were found
/// by.
static bool mayHaveOffset(Value *Pointer, const Function &F) {
  auto Strip = [&](Value *V) {
    return isWithinVariable(V, F.getDataLayout()) ? nullptr
                                                  : V->stripPointerCasts();
  };
  return any_of(findRoots(Pointer, Strip), [&](Value *Root) {
    // Bounds come with the parameters and results of other functions.
    return stripDerivation(Root) != Root || isComputedAddress(*Root) ||
           (isa<Argument>(Root) && !isKernel(F)) || isa<ExtractValueInst>(Root);
  });
}

/// The kernel's parameters that \p Integer adds something to, or subtracts it
/// from, without a sign. Only the table can tell whether they are addresses.
static SmallVector<Value *, 2> parametersBehind(Value *Integer) {
  SmallVector<Value *, 2> Found;
  auto *Step = dyn_cast<OverflowingBinaryOperator>(Integer);
  if (!isa<AddOperator, SubOperator>(Integer) || Step->hasNoSignedWrap())
    return Found;
  for (Value *Operand :
       drop_end(Step->operands(), isa<SubOperator>(Step) ? 1 : 0))
    if (asParameterBytes(Operand))
      Found.push_back(Operand);
  return Found;
}

SmallVector<Use *> findEscapingUses(Function &F, const BoundsContext &Context) {
  SmallVector<Use *> Found;
  for (Instruction &I : instructions(F))
    for (Use &U : I.operands()) {
      bool IsPointer = U->getType()->isPointerTy();
      if (!(IsPointer || U->getType()->isIntegerTy(64)) ||
          !losesBounds(U, Context.Bounded))
        continue;
      auto *Cast = dyn_cast<PtrToIntOperator>(U.get());
      if (IsPointer || Cast
              ? mayHaveOffset(Cast ? Cast->getPointerOperand() : U.get(), F)
              : isOffsetAddress(U) || (!parametersBehind(U).empty() &&
                                       isUsersCode(I, Context.Facts)))
        Found.push_back(&U);
    }
  return Found;
}

void recordEscapes(ArrayRef<Use *> Uses, Provenance &Pointers,
                   DeviceRuntime &Runtime) {
  for (Use *U : Uses) {
    IRBuilder<> B(cast<Instruction>(U->getUser()));
    bool IsPointer = U->get()->getType()->isPointerTy();
    Value *Source = IsPointer ? U->get() : pointerBehind(*U);
    // Only a generic address can be looked up later.
    if (!IsPointer && Source && Source->getType()->getPointerAddressSpace())
      continue;
    auto Record = [&](const Bounds &From) {
      if (From)
        Runtime.call(B, "escape",
                     {IsPointer ? addressOf(B, *U) : U->get(), From.Lo,
                      From.Length, From.Origin});
    };
    if (Source) {
      Record(Pointers.boundsOf(Source));
    } else if (isOffsetAddress(*U)) {
      Record({B.getInt64(0), B.getInt64(0),
              B.getInt64(abi::makeOrigin(abi::OriginKind::Computed, 0))});
    } else {
      for (Value *Parameter : parametersBehind(*U)) {
        Value *Found = Runtime.call(B, "lookup", Parameter);
        Record({B.CreateExtractValue(Found, 0), B.CreateExtractValue(Found, 1),
                B.CreateExtractValue(Found, 2)});
      }
    }
  }
}

} // namespace cucheck

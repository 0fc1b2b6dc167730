// Tells the runtime about slices.
//
//   %p = call ptr @take(ptr %pool, i64 %n) allocsize(1)
// is followed by
//   call void @__cucheck_add_slice(ptr %pool, ptr %p, i64 %n, ptr @name,
//                                  i32 Inferred, ptr @site)
// The functions of <cucheck/cucheck.h> are empty; their calls, and those of
// cub::CachingDeviceAllocator, get the same hook or __cucheck_release_slice.

#include "host/Pools.h"

#include "common/Annotations.h"
#include "common/Authors.h"
#include "cucheck/abi/Pools.h"
#include "host/CallFinder.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

static bool isHeapFunction(const Function &F) {
  static constexpr StringLiteral Names[] = {
      "malloc",   "calloc", "realloc", "reallocarray",
      "memalign", "valloc", "pvalloc", "aligned_alloc"};
  return is_contained(Names, F.getName()) || F.getName().starts_with("_Znw") ||
         F.getName().starts_with("_Zna");
}

static StringRef writtenName(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && Callee->getSubprogram() ? sourceName(*Callee) : "";
}

static bool callsHeader(const CallBase &Call, StringRef Name, unsigned Count) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && Callee->getName() == Name && Call.arg_size() == Count;
}

bool returnsSlice(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Call.hasFnAttr(Attribute::AllocSize) &&
         Call.getType()->isPointerTy() && !Call.isMustTailCall() &&
         !(Callee && isHeapFunction(*Callee));
}

bool declaresSlice(const CallBase &Call) {
  return callsHeader(Call, "cucheck_declare_slice", 4);
}

bool isDeclared(const AllocaInst &Variable) {
  auto IsStart = [](const Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    return Call && declaresSlice(*Call) && U.getOperandNo() == 1;
  };
  return any_of(Variable.users(), [&](const User *U) {
    return isa<LoadInst>(U) && any_of(U->uses(), IsStart);
  });
}

bool namesSlice(const AllocaInst &Variable) {
  if (!isDeclared(Variable))
    return false;
  unsigned Assignments = 0;
  for (const User *U : Variable.users()) {
    if (isa<LoadInst>(U) || cast<Instruction>(U)->isLifetimeStartOrEnd())
      continue;
    // The pool itself may arrive as a parameter or a result.
    const auto *Store = dyn_cast<StoreInst>(U);
    if (!Store || Store->getPointerOperand() != &Variable ||
        isa<Argument, CallBase>(Store->getValueOperand()))
      return false;
    ++Assignments;
  }
  return Assignments == 1;
}

namespace {

struct PoolRewriter {
  CallBase &Call;
  Records &Emit;
  const SourceFacts &Facts;
  IRBuilder<> B{&Call};

  void rewrite() {
    auto Argument = [&](unsigned I) { return Call.getArgOperand(I); };
    if (returnsSlice(Call))
      inferSlice();
    else if (declaresSlice(Call))
      add(Argument(0), Argument(1), Argument(2), Argument(3),
          abi::SliceSource::Declared);
    else if (callsHeader(Call, "cucheck_release_slice", 2))
      release(Argument(0), Argument(1));
    else if (callsHeader(Call, "cucheck_release_all_slices", 1))
      callHook("__cucheck_release_all_slices", {Argument(0)});
    else if (isInCub(Call.getCalledFunction()) && !isInCub(Call.getFunction()))
      followCachingAllocator();
  }

  bool isInCub(const Function *F) const {
    return F && F->getSubprogram() &&
           libraryOf(*F->getSubprogram(), Facts) == Library::Cub;
  }

  void callHook(StringRef Name, SmallVector<Value *> Arguments) {
    Arguments.push_back(Emit.site(SiteInfo(Call, writtenName(Call), Facts)));
    B.SetCurrentDebugLocation(Call.getDebugLoc());
    callRuntime(B, Name, Arguments);
  }

  void add(Value *Owner, Value *Start, Value *Size, Value *Name,
           abi::SliceSource Source) {
    callHook("__cucheck_add_slice", {Owner, Start, Size, Name,
                                     Emit.i32(static_cast<uint32_t>(Source))});
  }

  void release(Value *Owner, Value *Start) {
    callHook("__cucheck_release_slice", {Owner, Start});
  }

  Value *nameOf(const Value *Variable) {
    const VariableFacts *Known =
        Variable ? variableFacts(*Variable, Facts) : nullptr;
    return Known && StringRef(Known->Element.Name).ends_with("*")
               ? Emit.string(Known->Name)
               : Emit.null();
  }

  /// The object that the function works on, or else the function itself.
  Value *owner() const {
    for (Use &Argument : Call.args())
      if (Argument->getType()->isPointerTy())
        return Argument;
    return Call.getCalledOperand();
  }

  void inferSlice() {
    auto *Store =
        Call.hasOneUse() ? dyn_cast<StoreInst>(Call.user_back()) : nullptr;
    B.SetInsertPoint(afterCall(Call));
    auto [First, Second] =
        Call.getFnAttr(Attribute::AllocSize).getAllocSizeArgs();
    Value *Size = B.getInt64(1);
    for (std::optional<unsigned> Index : {std::optional(First), Second}) {
      if (!Index)
        continue;
      Value *Factor = Call.getArgOperand(*Index);
      Size = B.CreateMul(Size, B.CreateZExtOrTrunc(Factor, B.getInt64Ty()));
    }
    add(owner(), &Call, Size,
        nameOf(Store ? Store->getPointerOperand() : nullptr),
        abi::SliceSource::Inferred);
  }

  /// DeviceAllocate([device,] &block, bytes, stream), DeviceFree([device,]
  /// block). Once the latter has begun, another thread can get the block.
  void followCachingAllocator() {
    StringRef Name = writtenName(Call);
    unsigned Count = Call.arg_size();
    if (Name == "DeviceFree" && Count >= 2)
      return release(Call.getArgOperand(0), Call.getArgOperand(Count - 1));
    if (Name != "DeviceAllocate" || Count < 4 || Call.isMustTailCall())
      return;
    Value *Target = Call.getArgOperand(Count - 3);
    B.SetInsertPoint(afterCall(Call));
    Value *Block = B.CreateSelect(
        B.CreateIsNull(&Call), B.CreateLoad(B.getPtrTy(), Target), Emit.null());
    add(Call.getArgOperand(0), Block, Call.getArgOperand(Count - 2),
        nameOf(Target), abi::SliceSource::Cached);
  }
};

} // namespace

void instrumentPoolCalls(Function &F, Records &Emit, const SourceFacts &Facts) {
  // The runtime itself calls a replaced malloc or operator new.
  if (isHeapFunction(F))
    return;
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  for (CallBase *Call : Calls)
    PoolRewriter{*Call, Emit, Facts}.rewrite();
}

} // namespace cucheck

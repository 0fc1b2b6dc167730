// Shows the runtime what host code does while streams are at work.
//
//   store i32 %v, ptr %p
// becomes
//   if (%p - pending.Touched.Lo < pending.Touched.Length)
//     __cucheck_host_write(%p, 4, @site)
//   store i32 %v, ptr %p
// Volatile and atomic accesses, and calls of code that may be unchecked, can
// synchronise. The runtime hears of them while pending.Listens is set.

#include "host/HostPass.h"

#include "common/Locations.h"
#include "common/Speculation.h"
#include "cucheck/abi/Order.h"
#include "device/model/UsedBytes.h"
#include "host/Callees.h"
#include "host/Hooks.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cucheck {
namespace {

using abi::order::Pending;

class RaceWatcher {
public:
  RaceWatcher(Module &M, const SourceFacts &Facts, bool Optimized)
      : M(M), Optimized(Optimized), Runtime(M, Facts), Called(M, Facts),
        B(M.getContext()) {}

  void run() {
    bool LooksUp = Called.namesBlockingFunction();
    // Choose all accesses before adding any test, since a test would count as a
    // use of the value and as a capture of the pointer.
    SmallVector<Instruction *, 0> Watched;
    UsedBytes Used(/*SeesAllCalls=*/false);
    for (Function *F : checkedFunctions(M)) {
      if (F->isDeclarationForLinker())
        continue;
      gatherAllocas(*F);
      for (Instruction &I : instructions(*F)) {
        if (!isWorthWatching(I))
          continue;
        Watched.push_back(&I);
        if (std::optional<ByteRuns> Runs = Used.of(I))
          UsedParts[&I] = std::move(*Runs);
      }
    }
    for (Instruction *I : Watched)
      watch(*I);
    Called.markFunctions();
    announce(LooksUp);
  }

private:
  /// Whether a stream may use the memory. It can use a stack variable only
  /// after cudaHostRegister, which is hardly ever called on a small one.
  bool mayBeShared(const Value *Pointer, bool IsFlag = false) {
    constexpr uint64_t SmallestBuffer = 256;
    if (Pointer->getType()->getPointerAddressSpace() != 0)
      return false;
    const Value *Object = getUnderlyingObject(Pointer);
    if (const auto *Global = dyn_cast<GlobalVariable>(Object))
      return !Global->isConstant();
    const auto *Alloca = dyn_cast<AllocaInst>(Object);
    if (!Alloca)
      return true;
    std::optional<TypeSize> Size = Alloca->getAllocationSize(M.getDataLayout());
    if (!IsFlag && Size && Size->getKnownMinValue() < SmallestBuffer)
      return false;
    auto [Entry, IsNew] = Escapes.try_emplace(Alloca);
    if (IsNew)
      Entry->second = PointerMayBeCaptured(Alloca, /*ReturnCaptures=*/true);
    return Entry->second;
  }

  static bool isFlagAccess(const Instruction &I) {
    return !isa<CallBase, FenceInst>(I) && (I.isAtomic() || I.isVolatile());
  }

  static Value *pointerOf(Instruction &I) {
    return I.getOperand(isa<StoreInst>(I) ? 1 : 0);
  }

  bool isWorthWatching(Instruction &I) {
    if (I.hasMetadata(LLVMContext::MD_nosanitize) || isInQuietLoop(I))
      return false;
    if (isFlagAccess(I))
      return mayBeShared(pointerOf(I), /*IsFlag=*/true);
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return mayBeShared(pointerOf(I)) &&
             !(Optimized && mayBeSpeculated(*Load));
    if (isa<StoreInst>(I))
      return mayBeShared(pointerOf(I));
    return isa<MemIntrinsic>(I) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I));
  }

  void watch(Instruction &I) {
    if (isFlagAccess(I)) {
      // The runtime takes a load to have synchronised, so it is told
      // afterwards.
      beginListening(isa<StoreInst>(I) ? I : *I.getNextNode(), I);
      Runtime.call(B, "__cucheck_host_flag",
                   {addressOf(pointerOf(I)), B.getInt32(!isa<StoreInst>(I))});
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      watchMemoryFunction(*Call);
      watchInput(*Call);
      watchCallee(*Call);
    } else if (TypeSize Size =
                   M.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
               Size.isFixed()) {
      if (isa<StoreInst>(I))
        watchAccess(I, I, pointerOf(I), B.getInt64(Size), /*IsWrite=*/true);
      else
        watchRead(I, pointerOf(I), B.getInt64(Size));
    }
  }

  void watchRead(Instruction &I, Value *Pointer, Value *Size) {
    auto Parts = UsedParts.find(&I);
    if (Parts == UsedParts.end())
      return watchAccess(I, I, Pointer, Size, /*IsWrite=*/false);
    for (auto [Offset, Length] : Parts->second) {
      B.SetInsertPoint(&I);
      watchAccess(I, I, B.CreatePtrAdd(Pointer, B.getInt64(Offset)),
                  B.getInt64(Length), /*IsWrite=*/false);
    }
  }

  void watchMemoryFunction(CallBase &Call) {
    std::optional<MemoryCall> Given = asMemoryCall(Call);
    if (!Given)
      return;
    B.SetInsertPoint(&Call);
    Value *Size = Given->bytes(B);
    for (Value *Pointer : {Given->Read, Given->AlsoRead})
      if (Pointer && mayBeShared(Pointer))
        watchRead(Call, Pointer, Size);
    if (Given->Written && mayBeShared(Given->Written))
      watchAccess(Call, Call, Given->Written, Size, /*IsWrite=*/true);
  }

  /// How much such a function has written is known only afterwards.
  void watchInput(CallBase &Call) {
    constexpr StringLiteral StreamRead = "_ZNSi4readEPcl";
    /// Argument numbers. The result counts bytes, unless there is a Unit.
    struct Shape {
      int Written = -1, Unit = -1;
    };
    const Function *Callee = Call.getCalledFunction();
    StringRef Name = Callee && Callee->isDeclaration() ? Callee->getName() : "";
    Shape S = StringSwitch<Shape>(Name)
                  .Case("fread", {0, 1})
                  .Case("__fread_chk", {0, 2})
                  .Cases({"read", "pread", "pread64", "recv", "__read_chk",
                          StreamRead},
                         {1})
                  .Default({});
    Type *Result =
        Name == StreamRead ? B.getPtrTy() : cast<Type>(B.getInt64Ty());
    if (S.Written < 0 || Call.arg_size() < 3 || Call.getType() != Result ||
        Call.isMustTailCall() ||
        (S.Unit >= 0 && Call.getArgOperand(S.Unit)->getType() != Result))
      return;
    Value *Pointer = Call.getArgOperand(S.Written);
    if (!Pointer->getType()->isPointerTy() || !mayBeShared(Pointer))
      return;
    Instruction &Next = *afterCall(Call);
    B.SetInsertPoint(&Next);
    B.SetCurrentDebugLocation(Call.getDebugLoc());
    Value *Size = &Call;
    if (Name == StreamRead)
      Size = B.CreateCall(
          M.getOrInsertFunction("_ZNKSi6gcountEv", B.getInt64Ty(), Result),
          Size);
    Size = B.CreateBinaryIntrinsic(Intrinsic::smax, Size, B.getInt64(0));
    if (S.Unit >= 0)
      Size = B.CreateMul(Size, Call.getArgOperand(S.Unit));
    watchAccess(Next, Call, Pointer, Size, /*IsWrite=*/true);
  }

  /// Tests the access of \p I before \p Place.
  void watchAccess(Instruction &Place, Instruction &I, Value *Pointer,
                   Value *Size, bool IsWrite) {
    B.SetInsertPoint(&Place);
    size_t Hull =
        IsWrite ? offsetof(Pending, Touched) : offsetof(Pending, Written);
    Value *Address = addressOf(Pointer);
    Value *Length = loadPending(Hull + offsetof(abi::order::Hull, Length));
    auto *Fixed = dyn_cast<ConstantInt>(Size);
    begin(Fixed && Fixed->getZExtValue() <= Pending::Margin
              ? B.CreateICmpULT(B.CreateSub(Address, loadPending(Hull)), Length)
              : B.CreateIsNotNull(Length),
          Place, I);
    Runtime.call(B, IsWrite ? "__cucheck_host_write" : "__cucheck_host_read",
                 {Address, Size, Runtime.siteOf(*B.GetInsertPoint())});
  }

  /// Unchecked code may synchronise before it calls back, and afterwards.
  void watchCallee(CallBase &Call) {
    Callees::Trust Trust = Called.trustIn(Call);
    if (Trust == Callees::Trust::Full)
      return;
    SmallVector<Instruction *, 2> Places{&Call};
    if (!Call.isMustTailCall() && !Call.doesNotReturn())
      Places.push_back(&*afterCall(Call));
    for (Instruction *Place : Places) {
      if (Trust == Callees::Trust::Blocks)
        B.SetInsertPoint(Place);
      else
        beginListening(*Place, Call);
      if (Trust == Callees::Trust::EndsProcess)
        Runtime.call(B, "__cucheck_host_ends", {});
      else if (Trust == Callees::Trust::ByAddress)
        Runtime.call(B, "__cucheck_host_calls_address",
                     {Callees::targetOf(Call)});
      else
        Runtime.call(B, "__cucheck_host_calls",
                     {describe(Call.getCalledOperand()->getName(), Trust)});
    }
  }

  Constant *describe(StringRef Name, Callees::Trust Trust) {
    Constant *&Record = CalleeRecords[Name];
    if (!Record)
      Record = Emit.record(
          {Emit.string(Name),
           Emit.i32(Trust == Callees::Trust::Blocks ? abi::order::Callee::Blocks
                                                    : 0),
           Emit.i32(0)},
          "cucheck.callee", /*Writable=*/true);
    return Record;
  }

  Value *addressOf(Value *Pointer) {
    return B.CreatePtrToInt(Pointer, B.getInt64Ty());
  }

  Value *loadPending(size_t Offset) {
    return Runtime.load(B, abi::order::PendingSymbol, sizeof(Pending), Offset);
  }

  /// Moves to code before \p Place that runs if \p Condition holds.
  void begin(Value *Condition, Instruction &Place, const Instruction &For) {
    Instruction *End = insertRareBranch(Condition, Place);
    End->setDebugLoc(bestLocation(For));
    B.SetInsertPoint(End);
  }

  void beginListening(Instruction &Place, const Instruction &For) {
    B.SetInsertPoint(&Place);
    begin(B.CreateIsNotNull(loadPending(offsetof(Pending, Listens))), Place,
          For);
  }

  void announce(bool LooksUpBlockingFunction) {
    Function *Load = defineFunction(M, "cucheck.races", [&](IRBuilder<> &Body) {
      Runtime.call(Body, "__cucheck_check_races",
                   {Emit.string(Called.listDefinitions()),
                    Emit.i32(LooksUpBlockingFunction)});
    });
    constexpr int BeforeUserCode = 1;
    appendToGlobalCtors(M, Load, BeforeUserCode);
  }

  Module &M;
  bool Optimized;
  Hooks Runtime;
  Records &Emit = Runtime.Emit;
  Callees Called;
  IRBuilder<> B;
  DenseMap<const AllocaInst *, bool> Escapes;
  DenseMap<const Instruction *, ByteRuns> UsedParts;
  StringMap<Constant *> CalleeRecords;
};

} // namespace

void watchHostRaces(Module &M, const SourceFacts &Facts, bool Optimized) {
  RaceWatcher(M, Facts, Optimized).run();
}

} // namespace cucheck

// Follows the values that host code loads to where they are computed with.
//
//   %x = load i32, ptr %p
//   %y = add i32 %x, 1
// becomes
//   %x = load i32, ptr %p
//   %x.shadow = 0
//   if (a byte of %x equals the fill pattern's)
//     %x.shadow = __cucheck_host_loaded(%p, 4)
//   if (%x.shadow)
//     __cucheck_host_uses(%x.shadow, @site)
//   %y = add i32 %x, 1
// Stores, arguments and results have the same test. It never holds while the
// host has no unwritten bytes.

#include "host/HostPass.h"

#include "common/Locations.h"
#include "cucheck/abi/Shadow.h"
#include "device/model/Moves.h"
#include "device/model/ShadowPlaceholders.h"
#include "host/Hooks.h"
#include "host/HostValues.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cucheck {

static bool callsItself(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->getCalledFunction() == I.getFunction();
}

namespace {

class UseChecker {
public:
  UseChecker(Function &F, const HostValues &Values, Hooks &Runtime)
      : F(F), Values(Values), Runtime(Runtime) {}

  void run() {
    SmallVector<Instruction *> Original(make_pointer_range(instructions(F)));
    IRBuilder<> B(&*F.front().getFirstNonPHIOrDbgOrAlloca());
    for (AllocaInst *Slot : Values.SuspectScalars) {
      Type *T = shadowType(typeStoredIn(*Slot), F.getDataLayout());
      auto *Shadow = new AllocaInst(T, 0, "shadow", F.front().begin());
      B.CreateStore(Constant::getNullValue(T), Shadow);
      ScalarShadows[Slot] = Shadow;
    }
    for (Argument &Each : F.args())
      if (Each.hasByValAttr())
        callIf(B, B.CreateIsNotNull(loadMask(B)), "received_struct",
               {B.getInt64(Each.getArgNo()), addressOf(B, &Each),
                B.getInt64(
                    Each.getPassPointeeByValueCopySize(F.getDataLayout()))});
    for (Instruction *I : Original)
      visit(*I);
    for (auto [Call, Condition] : Guarded)
      guard(*Call, Condition);
  }

private:
  /// All accesses of a promotable variable have one type.
  static Type *typeStoredIn(AllocaInst &Slot) {
    return getLoadStoreType(*find_if(Slot.users(), IsaPred<StoreInst>));
  }

  void visit(Instruction &I) {
    if (std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I))
      return isInQuietLoop(I) ? N->erase() : checkUse(*N);
    if (isInQuietLoop(I))
      return;
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return followStore(*Store);
    if (auto *Return = dyn_cast<ReturnInst>(&I)) {
      // A callee has passed its own result on, and the call stays a tail call.
      Value *Result = Return->getReturnValue();
      auto *Phi = dyn_cast_if_present<PHINode>(Result);
      if (Result && !isa<CallInst>(Result) &&
          !(Phi && any_of(Phi->incoming_values(), isTailCall)))
        pass(Result, I);
      return;
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      return;
    if (std::optional<MemoryCall> Given = asMemoryCall(*Call))
      followMemoryCall(*Call, *Given);
    else if (Values.passesValues(I))
      for (Use &Argument : Call->args())
        passArgument(*Call, Argument.getOperandNo());
  }

  void passArgument(CallBase &Call, unsigned Number) {
    if (!Call.isByValArgument(Number))
      return pass(Call.getArgOperand(Number), Call);
    IRBuilder<> B(&Call);
    callIf(B, B.CreateIsNotNull(loadMask(B)), "passes_struct",
           {B.getInt64(Number), addressOf(B, Call.getArgOperand(Number))});
  }

  static bool isTailCall(const Value *V) {
    return isa<CallInst>(V) && cast<CallInst>(V)->isTailCall();
  }

  void checkUse(const ShadowPlaceholder &N) {
    // Once in a block is enough.
    if (Values.Suspects.contains(N.Operand) &&
        Checked.insert({N.Operand, N.Call->getParent()}).second) {
      IRBuilder<> B(N.Call);
      Value *Shadow = B.CreateFreeze(shadowOf(N.Operand));
      callIf(B, B.CreateIsNotNull(Shadow), "uses",
             {B.CreateZExt(Shadow, B.getInt64Ty()), Runtime.siteOf(*N.Call)});
    }
    N.erase();
  }

  void followStore(StoreInst &Store) {
    Value *Stored = Store.getValueOperand();
    Value *Slot = ScalarShadows.lookup(Store.getPointerOperand());
    if (!Slot && (!Values.accessesMemory(Store) || isa<UndefValue>(Stored)))
      return;
    Value *Shadow = shadowOf(Stored);
    IRBuilder<> B(Store.getNextNode());
    B.SetCurrentDebugLocation(Store.getDebugLoc());
    if (Slot) {
      B.CreateStore(Shadow, Slot);
      return;
    }
    forEachPart(B, Stored, [&](const Part &P) -> Value * {
      Value *Mask = bitsOf(B, P.of(B, Shadow));
      for (uint64_t At = 0; At < P.Size; At += 8)
        callIf(B, isLikePattern(B, pieceOf(B, P.Bits, At), P.Size), "stored",
               {addressOf(B, Store.getPointerOperand(), P.Offset + At),
                B.getInt64(std::min<uint64_t>(P.Size, 8)),
                pieceOf(B, Mask, At)});
      return nullptr;
    });
  }

  void followMemoryCall(CallBase &Call, const MemoryCall &Given) {
    if (Call.isMustTailCall())
      return;
    IRBuilder<> B(Given.Written ? &*afterCall(Call) : &Call);
    B.SetCurrentDebugLocation(Call.getDebugLoc());
    Value *IsInUse = B.CreateIsNotNull(loadMask(B));
    Value *Read = Given.Read ? addressOf(B, Given.Read) : B.getInt64(0);
    if (Given.Written)
      callIf(B, IsInUse, "copied",
             {addressOf(B, Given.Written), Read, Given.bytes(B)});
    else if (Given.AlsoRead)
      callIf(B, IsInUse, "compares",
             {Read, addressOf(B, Given.AlsoRead), Given.bytes(B),
              Runtime.siteOf(Call)});
    else
      callIf(B, IsInUse, "outputs",
             {Read, Given.bytes(B), Runtime.siteOf(Call)});
  }

  void pass(Value *V, Instruction &By) {
    if (!anyPart(V->getType(), isRecognisable, F.getDataLayout()) ||
        isa<UndefValue>(V))
      return;
    Value *Shadow = shadowOf(V);
    IRBuilder<> B(&By);
    forEachPart(B, V, [&](const Part &P) -> Value * {
      if (!isRecognisable(P.Bits->getType()))
        return nullptr;
      Value *Bits = pieceOf(B, P.Bits, 0);
      callIf(B, isLikePattern(B, Bits, P.Size), "passes",
             {Bits, B.getInt64(P.Size),
              pieceOf(B, bitsOf(B, P.of(B, Shadow)), 0)});
      return nullptr;
    });
  }

  Value *shadowOf(Value *V) {
    Type *T = shadowType(V->getType(), F.getDataLayout());
    if (!Values.Suspects.contains(V))
      return Constant::getNullValue(T);
    if (Value *Known = Shadows.lookup(V))
      return Known;
    Value *Shadow = nullptr;
    if (auto *Phi = dyn_cast<PHINode>(V)) {
      PHINode *Merged = IRBuilder<>(Phi).CreatePHI(T, Phi->getNumOperands());
      Shadows[V] = Shadow = Merged;
      for (auto [Incoming, Block] : zip(Phi->incoming_values(), Phi->blocks()))
        Merged->addIncoming(shadowOf(Incoming), Block);
    } else if (auto *Load = dyn_cast<LoadInst>(V)) {
      Shadow = loadShadow(*Load, T);
    } else if (isa<Argument, CallBase>(V)) {
      Shadow = receivedShadow(*V);
    } else {
      IRBuilder<> B(cast<Instruction>(V));
      Shadow = moveShadow(B, *cast<Instruction>(V),
                          [&](Value *Part) { return shadowOf(Part); });
    }
    return Shadows[V] = Shadow;
  }

  Value *loadShadow(LoadInst &Load, Type *T) {
    IRBuilder<> B(Load.getNextNode());
    B.SetCurrentDebugLocation(Load.getDebugLoc());
    if (Value *Slot = ScalarShadows.lookup(Load.getPointerOperand()))
      return B.CreateLoad(T, Slot);
    // What a bool or an enumeration promises does not hold of the pattern.
    Load.dropUBImplyingAttrsAndMetadata();
    Load.dropPoisonGeneratingMetadata();
    return forEachPart(B, &Load, [&](const Part &P) {
      Value *Shadow = nullptr;
      for (uint64_t At = 0; At < P.Size; At += 8) {
        Value *Piece = B.CreateZExtOrTrunc(
            callIf(B, isLikePattern(B, pieceOf(B, P.Bits, At), P.Size),
                   "loaded",
                   {addressOf(B, Load.getPointerOperand(), P.Offset + At),
                    B.getInt64(std::min<uint64_t>(P.Size, 8))},
                   B.getInt64Ty()),
            P.Bits->getType());
        Shadow = At ? B.CreateOr(Shadow, B.CreateShl(Piece, 8 * At)) : Piece;
      }
      return Shadow;
    });
  }

  Value *receivedShadow(Value &V) {
    auto *Call = dyn_cast<CallBase>(&V);
    IRBuilder<> B(Call ? &*afterCall(*Call)
                       : &*F.front().getFirstNonPHIOrDbgOrAlloca());
    return forEachPart(B, &V, [&](const Part &P) -> Value * {
      if (!isRecognisable(P.Bits->getType()))
        return nullptr;
      Value *Bits = pieceOf(B, P.Bits, 0);
      return B.CreateTrunc(callIf(B, isLikePattern(B, Bits, P.Size), "received",
                                  {Bits, B.getInt64(P.Size)}, B.getInt64Ty()),
                           P.Bits->getType());
    });
  }

  /// A value that is followed, or such a member of a struct.
  struct Part {
    /// An integer.
    Value *Bits;
    uint64_t Size, Offset;
    std::optional<unsigned> Member;

    Value *of(IRBuilder<> &B, Value *Whole) const {
      return Member ? B.CreateExtractValue(Whole, *Member) : Whole;
    }
  };

  /// \p Visit may return the shadow of a part's bits. The result is that of \p
  /// V.
  Value *forEachPart(IRBuilder<> &B, Value *V,
                     function_ref<Value *(const Part &)> Visit) {
    const DataLayout &Layout = F.getDataLayout();
    Type *T = shadowType(V->getType(), Layout);
    Value *Whole = Constant::getNullValue(T);
    auto *Struct = dyn_cast<StructType>(V->getType());
    if (!Struct) {
      Value *Own = Visit({bitsOf(B, V), followedSize(V->getType()), 0, {}});
      return Own ? B.CreateBitCast(Own, T) : Whole;
    }
    for (unsigned N = 0; N < Struct->getNumElements(); ++N)
      if (uint64_t Size = followedSize(Struct->getElementType(N)))
        if (Value *Own =
                Visit({bitsOf(B, B.CreateExtractValue(V, N)), Size,
                       Layout.getStructLayout(Struct)->getElementOffset(N), N}))
          Whole = B.CreateInsertValue(
              Whole, B.CreateBitCast(Own, T->getStructElementType(N)), N);
    return Whole;
  }

  /// Up to 8 bytes of the integer \p Bits, as an i64.
  static Value *pieceOf(IRBuilder<> &B, Value *Bits, uint64_t Offset) {
    if (!isa<ConstantInt>(Bits))
      Bits = B.CreateFreeze(Bits);
    return B.CreateZExtOrTrunc(Offset ? B.CreateLShr(Bits, 8 * Offset) : Bits,
                               B.getInt64Ty());
  }

  static Value *addressOf(IRBuilder<> &B, Value *Pointer, uint64_t Offset = 0) {
    Value *Address = B.CreatePtrToInt(Pointer, B.getInt64Ty());
    return Offset ? B.CreateAdd(Address, B.getInt64(Offset)) : Address;
  }

  Value *loadMask(IRBuilder<> &B) {
    return Runtime.load(B, abi::shadow::HostMaskSymbol, sizeof(uint64_t));
  }

  /// Whether a byte of \p Piece, of a value of \p Size bytes, is the pattern's.
  /// Less than a word is tried at each place in one.
  Value *isLikePattern(IRBuilder<> &B, Value *Piece, uint64_t Size) {
    using namespace abi::shadow;
    IntegerType *T = Size < 8 ? B.getInt32Ty() : B.getInt64Ty();
    auto Repeat = [&](uint32_t Word) {
      return ConstantInt::get(T, APInt::getSplat(T->getBitWidth(), {32, Word}));
    };
    Value *Word = B.CreateTrunc(Piece, T);
    if (Size < 4)
      Word = B.CreateMul(Word, Repeat(grainOf(Size)));
    Value *Rest = B.CreateXor(Word, Repeat(Pattern));
    // The top bit of each byte that is 0, and perhaps of those after one.
    Value *Zeros =
        B.CreateAnd(B.CreateSub(Rest, Repeat(Grain::Bytes)), B.CreateNot(Rest));
    if (auto *Fixed = dyn_cast<ConstantInt>(Zeros);
        Fixed && !(Fixed->getZExtValue() & EachTopBit))
      return B.getFalse();
    return B.CreateIsNotNull(B.CreateAnd(Zeros, B.CreateTrunc(loadMask(B), T)));
  }

  /// The result is 0 unless \p Condition holds. The branch is added last.
  Value *callIf(IRBuilder<> &B, Value *Condition, StringRef Name,
                ArrayRef<Value *> Arguments, Type *Result = nullptr) {
    if (Condition == B.getFalse())
      return Result ? Constant::getNullValue(Result) : nullptr;
    CallInst *Call =
        Runtime.call(B, ("__cucheck_host_" + Name).str(), Arguments, Result);
    Guarded.emplace_back(Call, Condition);
    return Call;
  }

  void guard(CallInst &Call, Value *Condition) {
    BasicBlock *Before = Call.getParent();
    Instruction *End = insertRareBranch(Condition, Call);
    if (!Call.use_empty()) {
      PHINode *Result = IRBuilder<>(&Call).CreatePHI(Call.getType(), 2);
      Call.replaceAllUsesWith(Result);
      Result->addIncoming(&Call, End->getParent());
      Result->addIncoming(Constant::getNullValue(Call.getType()), Before);
    }
    Call.moveBefore(End->getIterator());
  }

  Function &F;
  const HostValues &Values;
  Hooks &Runtime;
  DenseMap<Value *, Value *> Shadows;
  DenseMap<Value *, AllocaInst *> ScalarShadows;
  DenseSet<std::pair<Value *, BasicBlock *>> Checked;
  SmallVector<std::pair<CallInst *, Value *>> Guarded;
};

} // namespace

void noteHostUses(Module &M, const SourceFacts &Facts) {
  TargetLibraryInfoImpl Library(M.getTargetTriple());
  for (Function *F : checkedFunctions(M)) {
    HostValues Values(*F, Library);
    // std::vector<bool> sets single bits in words that nothing has written.
    bool MaySetBits = isLibraryFunction(*F, Facts);
    SmallVector<Use *> Uses;
    for (BasicBlock &Block : *F)
      for (Instruction &I : Block) {
        if (MaySetBits && I.isBitwiseLogicOp())
          continue;
        for (Use &U : I.operands())
          if (Values.Suspects.contains(U) && !U->getType()->isVectorTy() &&
              (followedSize(U->getType()) || U->getType()->isIntegerTy()) &&
              U->getType()->getScalarSizeInBits() <= 64 && Values.isUse(U))
            Uses.push_back(&U);
        // A placeholder after such a call would keep the optimiser from making
        // a loop of the recursion, and the stack might overflow.
        if (callsItself(I) && !F->hasOptNone())
          break;
      }
    for (Use *U : Uses) {
      auto *By = cast<Instruction>(U->getUser());
      IRBuilder<> B(By);
      B.SetCurrentDebugLocation(bestLocation(*By));
      ShadowPlaceholder{ShadowEvent::Use, bitsOf(B, U->get())}.emit(B);
    }
  }
}

void checkHostUses(Module &M, const SourceFacts &Facts) {
  TargetLibraryInfoImpl Library(M.getTargetTriple());
  Hooks Runtime(M, Facts);
  for (Function *F : checkedFunctions(M)) {
    // A value in unreachable code may be its own operand.
    EliminateUnreachableBlocks(*F);
    gatherAllocas(*F);
    // A result's shadow needs a block of its own, ahead of any phi.
    SmallVector<InvokeInst *> Invokes;
    for (BasicBlock &Block : *F)
      if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator());
          Invoke && !Invoke->getType()->isVoidTy())
        Invokes.push_back(Invoke);
    for (InvokeInst *Invoke : Invokes)
      FoldSingleEntryPHINodes(afterCall(*Invoke)->getParent());
    HostValues Values(*F, Library);
    UseChecker(*F, Values, Runtime).run();
  }
}

} // namespace cucheck

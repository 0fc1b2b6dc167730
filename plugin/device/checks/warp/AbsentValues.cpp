// A reduction may shuffle from absent lanes, and even compute with what it
// gets, as long as the lanes that do so discard their result. So each value
// that depends on a shuffle gets a tag, which is tested where the value leaves
// the thread. abi/Conflicts.h says what a tag holds; it is 0 for a sound value.

#include "device/checks/warp/Warp.h"

#include "cucheck/abi/Conflicts.h"
#include "device/core/Convergence.h"
#include "device/core/Emit.h"
#include "device/core/Findings.h"
#include "device/model/Accesses.h"
#include "device/model/ShadowPlaceholders.h"
#include "device/model/Shuffles.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using cucheck::abi::conflicts::AbsentLaneShift;

namespace cucheck {

static constexpr Finding AbsentValue = {
    "warp-mask",
    "this shuffle reads lane {0u}, which takes no part in it, and the value is "
    "used",
    "that lane has exited, is not in the mask, or lies past the end of the "
    "block; let it take part with a neutral value, or ignore what comes from "
    "it",
    "a result that depends on it is used here"};

/// The operands of \p I that leave the thread.
static SmallVector<Value *, 4> leavingOperands(Instruction &I) {
  SmallVector<Value *, 4> Found = storedOperands(I);
  if (Found.empty())
    return Found;
  Value *To = effectsOf(I).Accesses[0].Address;
  if (!To->getType()->isPointerTy() || !spacesOf(To).isLocal()) {
    Found.push_back(To);
    return Found;
  }
  // printf gets its arguments in a local variable.
  auto IsPrinted = [](Value *Root) {
    return any_of(Root->users(), [](User *U) {
      auto *Call = dyn_cast<CallBase>(U);
      return Call && Call->getCalledFunction() &&
             isSystemCall(*Call->getCalledFunction());
    });
  };
  if (none_of(findRoots(To), IsPrinted))
    Found.clear();
  return Found;
}

static bool passesTag(Instruction &I) {
  return !I.getType()->isVoidTy() && !asShadowPlaceholder(I) &&
         runtimeCallName(I).empty() &&
         (isMaskedShuffle(I) || effectsOf(I).Barrier == Sync::None);
}

namespace {

class Tagger {
public:
  Tagger(const PresentLanes &Shuffles, DeviceContext &Context)
      : Shuffles(Shuffles), Descriptors(Context.Descriptors),
        Zero(ConstantInt::get(Type::getInt32Ty(Context.M.getContext()), 0)) {
    Dependent.insert_range(Shuffles.keys());
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t Next = 0; Next < Dependent.size(); ++Next)
      for (User *U : Dependent[Next]->users())
        if (passesTag(*cast<Instruction>(U)))
          Dependent.insert(cast<Instruction>(U));
  }

  bool isTagged(Value *V) const {
    return Dependent.contains(dyn_cast<Instruction>(V));
  }

  /// Emits the tags of \p Wanted, and of what they are computed from.
  void emit(Function &F, ArrayRef<Value *> Wanted) {
    SmallSetVector<Value *, 32> Needed(from_range, Wanted);
    for (size_t Next = 0; Next < Needed.size(); ++Next)
      for (Value *Operand : cast<Instruction>(Needed[Next])->operands())
        if (isTagged(Operand))
          Needed.insert(Operand);
    SmallVector<Instruction *, 0> Ordered;
    for (BasicBlock *Block : ReversePostOrderTraversal(&F))
      for (Instruction &I : *Block)
        if (Needed.contains(&I))
          Ordered.push_back(&I);
    for (Instruction *I : Ordered)
      Tags[I] = emitTag(*I);
    for (Instruction *I : Ordered)
      if (auto *Phi = dyn_cast<PHINode>(I))
        for (auto [From, Block] : zip(Phi->incoming_values(), Phi->blocks()))
          cast<PHINode>(Tags[I])->addIncoming(tagOf(From), Block);
  }

  Value *tagOf(Value *V) const { return Tags.lookup_or(V, Zero); }

  Value *either(IRBuilder<> &B, Value *One, Value *Other) const {
    if (One == Zero || One == Other)
      return Other;
    return Other == Zero ? One
                         : B.CreateBinaryIntrinsic(Intrinsic::umax, One, Other);
  }

private:
  Value *emitTag(Instruction &I) {
    if (isa<PHINode>(I))
      return IRBuilder<>(&I).CreatePHI(Zero->getType(), I.getNumOperands());
    IRBuilder<> B(&I);
    if (isMaskedShuffle(I))
      return emitShuffled(B, I);
    if (auto *Choice = dyn_cast<SelectInst>(&I);
        Choice && !Choice->getCondition()->getType()->isVectorTy())
      return either(B, tagOf(Choice->getCondition()),
                    B.CreateSelect(defined(B, Choice->getCondition()),
                                   tagOf(Choice->getTrueValue()),
                                   tagOf(Choice->getFalseValue())));
    Value *Tag = Zero;
    for (Value *Operand : I.operands())
      Tag = either(B, Tag, tagOf(Operand));
    // A sound operand can decide the result alone, as a factor of 0 does.
    Constant *Absorbing =
        I.getType()->isVectorTy() ? nullptr
        : I.getOpcode() == Instruction::FMul
            ? Constant::getNullValue(I.getType())
        : I.isBinaryOp()
            ? ConstantExpr::getBinOpAbsorber(I.getOpcode(), I.getType())
            : nullptr;
    for (Value *Operand : I.operands())
      if (Absorbing && !isa<Constant>(Operand)) {
        Value *Absorbs = I.getType()->isFloatingPointTy()
                             ? B.CreateFCmpOEQ(Operand, Absorbing)
                             : B.CreateICmpEQ(Operand, Absorbing);
        Tag = B.CreateSelect(defined(B, Absorbs), tagOf(Operand), Tag);
      }
    return Tag;
  }

  Value *emitShuffled(IRBuilder<> &B, Instruction &I) {
    Value *Source = emitSourceLane(B, I);
    Value *Passed = tagOf(effectsOf(I).Shuffle.Given);
    if (Passed != Zero) {
      Value *Here = emitLanesHere(B, I);
      Passed = B.CreateSelect(
          emitHasLane(B, Here, Source),
          asOwnSync(B.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                      {Here, Passed, Source, B.getInt32(31)})),
          Zero);
    }
    Value *Present = Shuffles.lookup(&I);
    if (!Present)
      return Passed;
    return B.CreateSelect(
        emitHasLane(B, Present, Source), Passed,
        B.CreateOr(B.CreateShl(Source, AbsentLaneShift),
                   Descriptors.offsetOf(Descriptors.access(I, 0))));
  }

  const PresentLanes &Shuffles;
  DescriptorPool &Descriptors;
  Value *Zero;
  SmallSetVector<Instruction *, 32> Dependent;
  DenseMap<Value *, Value *> Tags;
};

} // namespace

void checkAbsentValues(const PresentLanes &Shuffles, FunctionVersion &Version,
                       DeviceContext &Context, OptionalRuntime &Runtime) {
  if (Shuffles.empty())
    return;
  Tagger Values(Shuffles, Context);
  SmallVector<std::pair<Instruction *, SmallVector<Value *, 4>>, 0> Uses;
  SmallVector<Value *> Wanted;
  for (Instruction &I : instructions(Version.F)) {
    SmallVector<Value *, 4> Leaving = leavingOperands(I);
    erase_if(Leaving, [&](Value *V) { return !Values.isTagged(V); });
    append_range(Wanted, Leaving);
    if (!Leaving.empty())
      Uses.emplace_back(&I, std::move(Leaving));
    if (isa<ReturnInst>(I) && I.getNumOperands() &&
        Values.isTagged(I.getOperand(0)))
      Context.Counts[&Version.F].leave(
          I, "values from absent lanes, once this function has returned them");
  }
  Values.emit(Version.F, Wanted);

  // A tag needs only one test in a basic block.
  DenseSet<std::pair<BasicBlock *, Value *>> Tested;
  SmallVector<std::pair<Instruction *, Value *>> Tests;
  for (auto &[I, Leaving] : Uses) {
    IRBuilder<> B(I);
    Value *Tag = B.getInt32(0);
    for (Value *Each : Leaving)
      if (Tested.insert({I->getParent(), Values.tagOf(Each)}).second)
        Tag = Values.either(B, Tag, Values.tagOf(Each));
    if (!isa<Constant>(Tag))
      Tests.emplace_back(I, Tag);
  }
  DescriptorPool &Descriptors = Context.Descriptors;
  for (auto [I, Tag] : Tests) {
    IRBuilder<> B(I);
    Value *IsAbsent = defined(B, B.CreateIsNotNull(Tag));
    // All lanes may store their partial results, for only one to be read.
    if (accessesOnlyShared(*I))
      IsAbsent = asOwnSync(B.CreateIntrinsic(
          Intrinsic::nvvm_vote_all_sync,
          {B.CreateIntrinsic(Intrinsic::nvvm_activemask, {}), IsAbsent}));
    branchRarely(B, IsAbsent);
    Value *Wide = B.CreateZExt(Tag, B.getInt64Ty());
    Runtime.call(
        B, "report",
        {B.CreatePtrAdd(Descriptors.at(0),
                        B.CreateAnd(Wide, (1U << AbsentLaneShift) - 1)),
         AbsentValue.describe(Descriptors), Version.Launch,
         B.CreateLShr(Wide, AbsentLaneShift), B.getInt64(0),
         Descriptors.access(*I, 0)});
  }
}

} // namespace cucheck

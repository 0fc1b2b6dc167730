#include "device/core/Reductions.h"

#include "device/model/CallSummary.h"
#include "device/model/Effects.h"
#include "device/model/Roots.h"
#include "device/model/Target.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cucheck {

/// The operation and the letter of the type, such as "min.s"; or nothing.
static StringRef spellOperation(const AtomicRMWInst &Update) {
  static const SmallDenseMap<AtomicRMWInst::BinOp, StringRef, 16> Spellings = {
      {AtomicRMWInst::Add, "add.u"},  {AtomicRMWInst::FAdd, "add.f"},
      {AtomicRMWInst::Min, "min.s"},  {AtomicRMWInst::Max, "max.s"},
      {AtomicRMWInst::UMin, "min.u"}, {AtomicRMWInst::UMax, "max.u"},
      {AtomicRMWInst::And, "and.b"},  {AtomicRMWInst::Or, "or.b"},
      {AtomicRMWInst::Xor, "xor.b"}};
  Type *T = Update.getType();
  bool IsWord = T->isIntegerTy(32) || T->isIntegerTy(64) || T->isFloatTy() ||
                T->isDoubleTy();
  return IsWord ? Spellings.lookup(Update.getOperation()) : "";
}

static bool isOfGlobalMemory(Value *Pointer) {
  unsigned Space = Pointer->getType()->getPointerAddressSpace();
  return (Space == GenericSpace || Space == GlobalSpace) &&
         all_of(findRoots(Pointer), [](Value *Root) {
           return asParameterWord(Root) ||
                  (isa<GlobalVariable>(Root) &&
                   Root->getType()->getPointerAddressSpace() == GlobalSpace);
         });
}

static void reduce(AtomicRMWInst &Update, StringRef Operation) {
  IRBuilder<> B(&Update);
  Value *Operand = Update.getValOperand();
  Type *T = Operand->getType();
  unsigned Bits = T->getPrimitiveSizeInBits();
  const char *Constraints = T->isFloatTy()    ? "l,f,~{memory}"
                            : T->isDoubleTy() ? "l,d,~{memory}"
                            : Bits == 32      ? "l,r,~{memory}"
                                              : "l,l,~{memory}";
  Value *Pointer = B.CreateAddrSpaceCast(Update.getPointerOperand(),
                                         B.getPtrTy(GlobalSpace));
  B.CreateCall(
      InlineAsm::get(
          FunctionType::get(B.getVoidTy(), {Pointer->getType(), T}, false),
          formatv("red.global.{0}{1} [$0], $1;", Operation, Bits).str(),
          Constraints, /*hasSideEffects=*/true),
      {Pointer, Operand});
  Update.eraseFromParent();
}

static bool mayReachFence(Function &Kernel) {
  CallSummary Calls = summarizeCalls(Kernel);
  return Calls.CallsUnknown || any_of(Calls.Functions, [](Function *F) {
           return any_of(instructions(*F), isFence);
         });
}

void spellOutReductions(Function &F) {
  if (!isKernel(F))
    return;
  SmallVector<AtomicRMWInst *> Updates;
  for (Instruction &I : instructions(F))
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I);
        Update && I.use_empty() && !spellOperation(*Update).empty() &&
        Update->getSyncScopeID() == SyncScope::System &&
        isOfGlobalMemory(Update->getPointerOperand()))
      Updates.push_back(Update);
  if (!Updates.empty() && !mayReachFence(F))
    for (AtomicRMWInst *Update : Updates)
      reduce(*Update, spellOperation(*Update));
}

} // namespace cucheck

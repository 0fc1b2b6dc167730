#include "host/HostValues.h"

#include "device/model/Moves.h"
#include "host/HostPass.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cucheck {

uint64_t followedSize(Type *T) {
  if (!T->isIntOrIntVectorTy() && !T->isFPOrFPVectorTy())
    return 0;
  TypeSize Bits = T->getPrimitiveSizeInBits();
  return Bits.isFixed() && Bits >= 8 && Bits <= 512 && isPowerOf2_64(Bits)
             ? Bits / 8
             : 0;
}

bool isRecognisable(Type *T) {
  return followedSize(T) >= 2 && followedSize(T) <= 8;
}

bool anyPart(Type *T, function_ref<bool(Type *)> Holds,
             const DataLayout &Layout) {
  return T->isStructTy() ? shadowType(T, Layout) && any_of(T->subtypes(), Holds)
                         : Holds(T);
}

HostValues::HostValues(Function &F, const TargetLibraryInfoImpl &Library)
    : Library(Library) {
  for (Argument &Each : F.args())
    if (isRecognisable(Each.getType()))
      Suspects.insert(&Each);
  for (Instruction &I : instructions(F)) {
    if (isInQuietLoop(I))
      continue;
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && Slot->isStaticAlloca() && isAllocaPromotable(Slot))
      Scalars.insert(Slot);
    if ((isa<LoadInst>(I) && accessesMemory(I)) ||
        (passesValues(I) &&
         anyPart(I.getType(), isRecognisable, F.getDataLayout())))
      Suspects.insert(&I);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
  for (size_t Next = 0; Next < Suspects.size(); ++Next)
    for (Use &U : Suspects[Next]->uses())
      spread(U);
}

bool HostValues::accessesMemory(Instruction &Access) const {
  Value *Pointer = getLoadStorePointerOperand(&Access);
  return anyPart(getLoadStoreType(&Access), followedSize,
                 Access.getDataLayout()) &&
         !Scalars.contains(Pointer) && !Access.isAtomic() &&
         !Pointer->getType()->getPointerAddressSpace() &&
         !Access.hasMetadata(LLVMContext::MD_nosanitize);
}

bool HostValues::passesValues(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->isInlineAsm() || Call->isMustTailCall())
    return false;
  const Function *Callee = Call->getCalledFunction();
  return !Callee || !(Callee->isIntrinsic() || usesArguments(*Callee) ||
                      Callee->getName().starts_with("__cucheck_"));
}

bool HostValues::isUse(const Use &U) const {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  if (isa<StoreInst>(U.getUser()) || (Call && Call->isInlineAsm()))
    return false;
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return (Callee && usesArguments(*Callee)) || isComputation(U);
}

/// The C library's functions, and the output operators of std::ostream.
bool HostValues::usesArguments(const Function &F) const {
  LibFunc Known{};
  StringRef Name = F.getName();
  return F.isDeclarationForLinker() &&
         (Library.getLibFunc(F, Known) || Name == "__printf_chk" ||
          Name == "__fprintf_chk" || Name.starts_with("_ZNSo") ||
          Name.starts_with("_ZStls"));
}

void HostValues::spread(Use &U) {
  auto *By = cast<Instruction>(U.getUser());
  if (isInQuietLoop(*By))
    return;
  if (!isa<CallBase>(By) && isMove(U) &&
      shadowType(By->getType(), By->getDataLayout()))
    Suspects.insert(By);
  auto *Store = dyn_cast<StoreInst>(By);
  if (!Store || !Scalars.contains(Store->getPointerOperand()))
    return;
  auto *Slot = cast<AllocaInst>(Store->getPointerOperand());
  if (SuspectScalars.insert(Slot))
    for (User *Each : Slot->users())
      if (isa<LoadInst>(Each) && !isInQuietLoop(*cast<LoadInst>(Each)))
        Suspects.insert(Each);
}

} // namespace cucheck

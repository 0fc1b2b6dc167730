#include "device/Clones.h"

#include "common/Annotations.h"
#include "device/Reach.h"
#include "device/Residency.h"
#include "device/Variables.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cucheck {

/// What every GPU and every version of PTX allow.
static constexpr uint64_t MaxParameterBytes = 4096;

bool hasRoomFor(const Function &Kernel, uint64_t MoreBytes) {
  const DataLayout &Layout = Kernel.getDataLayout();
  uint64_t Bytes = 0;
  for (const Argument &A : Kernel.args()) {
    Type *T = A.hasByValAttr() ? A.getParamByValType() : A.getType();
    Align Alignment =
        std::max(Layout.getABITypeAlign(T), A.getParamAlign().valueOrOne());
    Bytes = alignTo(Bytes, Alignment) + Layout.getTypeAllocSize(T);
  }
  return alignTo(Bytes + 4, 16) + MoreBytes <= MaxParameterBytes;
}

static bool hasRoomForBounds(const CheckedFunction &Kernel) {
  return hasRoomFor(*Kernel.F, Kernel.Slots.size() * sizeof(abi::Bounds));
}

static bool isOnlyInKernels(const User *U) {
  if (const auto *I = dyn_cast<Instruction>(U))
    return isKernel(*I->getFunction());
  return isa<ConstantExpr>(U) && all_of(U->users(), isOnlyInKernels);
}

void copySharedVariables(Function &Kernel, ValueToValueMapTy &Copies) {
  bool MayBeNamedElsewhere = explore(Kernel).CallsUnknown;
  for (GlobalVariable *Global : globalsUsedBy(Kernel)) {
    if (Global->getAddressSpace() != SharedSpace || Global->isDeclaration() ||
        !all_of(Global->users(), isOnlyInKernels) ||
        (MayBeNamedElsewhere && Global->hasExternalLinkage()))
      continue;
    auto *Copy = new GlobalVariable(
        *Kernel.getParent(), Global->getValueType(), /*isConstant=*/false,
        GlobalValue::InternalLinkage, Global->getInitializer(),
        Global->getName() + "_clone" + Twine(Kernel.getParent()->size()),
        nullptr, GlobalValue::NotThreadLocal, SharedSpace);
    Copy->setAlignment(Global->getAlign());
    Copy->copyMetadata(Global, 0);
    Copies[Global] = Copy;
  }
}

static Function *createClone(const CheckedFunction &Kernel, const Twine &Name) {
  Function &F = *Kernel.F;
  IRBuilder<> B(F.getContext());
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Parameters.push_back(B.getInt32Ty());
  Parameters.append(Kernel.Slots.size() * BoundsWords, B.getInt64Ty());
  Function *Clone =
      Function::Create(FunctionType::get(B.getVoidTy(), Parameters, false),
                       F.getLinkage(), Name, F.getParent());

  ValueToValueMapTy Copies;
  for (auto [Old, New] : zip(F.args(), Clone->args()))
    Copies[&Old] = &New;
  copySharedVariables(F, Copies);
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Clone, &F, Copies,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);

  Argument *Next = Clone->getArg(F.arg_size());
  Copies[Kernel.Launch]->replaceAllUsesWith(Next++);
  for (const Slot &S : Kernel.Slots) {
    auto *Lookup = cast<Instruction>(Copies[S.Lookup]);
    for (User *U : make_early_inc_range(Lookup->users())) {
      auto *Word = cast<ExtractValueInst>(U);
      Word->replaceAllUsesWith(Next + Word->getIndices().front());
      Word->eraseFromParent();
    }
    Lookup->eraseFromParent();
    Next += BoundsWords;
  }
  return Clone;
}

/// The claims of \p Whole, by slot. One whose accesses have gone is left out.
static std::vector<abi::proof::Obligation>
obligationsBySlot(const Proof &Whole, ArrayRef<Slot> Slots) {
  std::vector<abi::proof::Obligation> Obligations;
  for (abi::proof::Obligation C : Whole.Obligations) {
    if (C.Slot < Whole.Pointers.size()) {
      const Slot *Found = find_if(Slots, [&](const Slot &S) {
        return std::pair(S.Where.Parameter->getArgNo(), S.Where.Offset) ==
               Whole.Pointers[C.Slot];
      });
      if (Found == Slots.end())
        continue;
      C.Slot = Found - Slots.begin();
    }
    Obligations.push_back(C);
  }
  return Obligations;
}

static void describe(const CheckedFunction &Kernel, const CheckedFunction &Fast,
                     const Proof &Whole, uint32_t Flags,
                     const SourceFacts &Facts) {
  Function &F = *Kernel.F;
  std::string Bytes;
  std::string Strings;
  auto Append = [&](const auto &Record) {
    Bytes.append(reinterpret_cast<const char *>(&Record), sizeof(Record));
  };
  std::vector<abi::proof::Obligation> Obligations =
      obligationsBySlot(Whole, Kernel.Slots);
  Append(abi::KernelInfo{Flags, static_cast<uint32_t>(F.arg_size()),
                         static_cast<uint32_t>(Kernel.Slots.size()),
                         static_cast<uint32_t>(Whole.Nodes.size()),
                         static_cast<uint32_t>(Obligations.size())});

  int Index = functionFactsIndex(F);
  for (const auto &[Number, S] : enumerate(Kernel.Slots)) {
    PointerFacts Source{S.Where.Parameter->getArgNo(), S.Where.Offset, "", {}};
    if (Index >= 0)
      for (const PointerFacts &Pointer : Facts.Functions[Index].Pointers)
        if (Pointer.Parameter == Source.Parameter &&
            Pointer.Offset == Source.Offset)
          Source = Pointer;
    uint32_t SlotFlags = Fast.F ? Fast.Slots[Number].Flags : S.Flags;
    // A kernel that casts its parameter before use does not mean that type.
    if (S.ElementSize != Source.Pointee.Size ||
        S.IsFloating != (Source.Pointee.Class == abi::TypeClass::Floating))
      SlotFlags &= ~abi::KernelSlot::Interprets;
    Append(abi::KernelSlot{Source.Parameter,
                           static_cast<uint32_t>(Source.Offset), SlotFlags,
                           Source.Pointee.Size, Source.Pointee.Class});
    Strings += Source.Name + '\0' + Source.Pointee.Name + '\0';
  }
  for_each(Whole.Nodes, Append);
  for_each(Obligations, Append);

  Constant *Contents =
      ConstantDataArray::getString(F.getContext(), Bytes + Strings);
  auto *Info = new GlobalVariable(
      *F.getParent(), Contents->getType(), /*isConstant=*/true,
      F.hasExternalLinkage() ? GlobalValue::ExternalLinkage
                             : GlobalValue::WeakAnyLinkage,
      Contents, F.getName() + abi::InfoSuffix, nullptr,
      GlobalValue::NotThreadLocal, GlobalSpace);
  Info->setAlignment(Align(alignof(abi::KernelInfo)));
}

static bool moduleUsesHeap(const Module &M) {
  return M.getFunction("__cucheck_malloc");
}

bool deservesFastClone(const CheckedFunction &Kernel) {
  return hasRoomForBounds(Kernel) && Kernel.HasCertainChecks &&
         (Kernel.IsLean ||
          Kernel.Count.Checked - Kernel.Count.Claimed <= MaxCopiedChecks);
}

void publishKernel(const CheckedFunction &Kernel, const CheckedFunction &Fast,
                   const Proof &Obligations, const SourceFacts &Facts) {
  using abi::KernelInfo;
  Function &F = *Kernel.F;
  for (Function *Version : {Kernel.F, Fast.F})
    if (Version)
      prepareForLinking(*Version, Facts);
  bool HasClone = hasRoomForBounds(Kernel) && !Kernel.IsLean;
  bool HasFastClone = Fast.F;
  Function *Clone = &F;
  if (HasFastClone)
    Clone = createClone(Fast, F.getName() + abi::FastSuffix);
  // Left alone, the assembler would spend the slow path's registers on it.
  if (HasFastClone && Kernel.IsTiny && explore(*Clone).LooksUp)
    limitToFullOccupancy(*Clone, Facts);
  if (HasClone)
    Clone = createClone(Kernel, F.getName() + abi::CloneSuffix);
  Reach Calls = explore(*Clone);
  bool UsesHeap = Calls.UsesHeap ||
                  (Calls.CallsUnknown &&
                   (Facts.IsRelocatable || moduleUsesHeap(*F.getParent())));
  describe(
      Kernel, Fast, HasFastClone ? Obligations : Proof(),
      (HasClone ? KernelInfo::HasClone : 0) |
          (Kernel.IsLean ? KernelInfo::IsLean : 0) |
          (HasFastClone ? KernelInfo::HasFastClone : 0) |
          (Fast.HasFatalChecks ? KernelInfo::FastCloneStops : 0) |
          (Calls.LooksUp ? KernelInfo::UsesTable : 0) |
          (Kernel.Waits ? KernelInfo::Waits : 0) |
          (UsesHeap ? KernelInfo::UsesHeap : 0) |
          (Calls.Recurses || Calls.CallsUnknown ? KernelInfo::HasOpenStack : 0),
      Facts);
  if (Fast.F)
    Fast.F->eraseFromParent();
  limitRegisters(F, Kernel.Waits, Facts);
}

} // namespace cucheck

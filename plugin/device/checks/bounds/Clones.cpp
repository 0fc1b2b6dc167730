// A kernel's clones and its description for the host; see abi/Kernels.h.

#include "cucheck/abi/Kernels.h"
#include "device/checks/bounds/Bounds.h"
#include "device/model/CallSummary.h"
#include "device/model/Cloning.h"
#include "device/model/Target.h"
#include "device/model/Variables.h"

using namespace llvm;

namespace cucheck {

static bool hasRoomForBounds(const CheckedFunction &Kernel) {
  return hasRoomFor(*Kernel.F, Kernel.Slots.size() * sizeof(abi::Bounds));
}

static Function *createClone(const CheckedFunction &Kernel, const Twine &Name) {
  Function &F = *Kernel.F;
  IRBuilder<> B(F.getContext());
  SmallVector<Type *> Added{B.getInt32Ty()};
  Added.append(Kernel.Slots.size() * BoundsWords, B.getInt64Ty());
  ValueToValueMapTy Copies;
  Function *Clone = cloneKernel(F, Added, Name, Copies);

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

/// The obligations of \p Whole, renumbered by \p Slots. Those whose accesses
/// the optimiser has since removed are left out.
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
                     const Proof &Whole, uint32_t Flags, const Coverage &Count,
                     const SourceFacts &Facts) {
  Function &F = *Kernel.F;
  std::string Bytes;
  std::string Strings;
  auto Append = [&](const auto &Record) { appendBytes(Bytes, Record); };
  std::vector<abi::proof::Obligation> Obligations =
      obligationsBySlot(Whole, Kernel.Slots);
  abi::KernelInfo Info{Flags, static_cast<uint32_t>(F.arg_size()),
                       static_cast<uint32_t>(Kernel.Slots.size()),
                       static_cast<uint32_t>(Whole.Nodes.size()),
                       static_cast<uint32_t>(Obligations.size())};
  if (F.hasFnAttribute("nvvm.blocksareclusters")) {
    copy(sizeFrom(F, "nvvm.reqntid"), Info.BlockSize);
    copy(sizeFrom(F, "nvvm.cluster_dim"), Info.ClusterSize);
  }
  Append(Info);

  for (const auto &[Number, S] : enumerate(Kernel.Slots)) {
    PointerFacts Source =
        namePointer(F, S.Where.Parameter->getArgNo(), S.Where.Offset, Facts);
    uint32_t SlotFlags = Fast.F ? Fast.Slots[Number].Flags : S.Flags;
    // If the kernel casts the pointer before use, its declared type says
    // nothing about the data.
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

  appendBytes(Strings, abi::AccessCounts{
                           static_cast<uint32_t>(Count.Checked + Count.Proved),
                           static_cast<uint32_t>(Count.Unchecked.size())});
  defineKernelInfo(F, abi::InfoSuffix, Bytes + Strings,
                   Align(alignof(abi::KernelInfo)), /*HostWrites=*/false);
}

bool deservesFastClone(const CheckedFunction &Kernel,
                       const SourceFacts &Facts) {
  // A lean kernel has no other clone.
  return hasRoomForBounds(Kernel) && Kernel.HasCertainChecks &&
         (Kernel.IsLean ||
          (Kernel.NumUnproved <= MaxCopiedChecks && !Facts.HasPlainChecks));
}

void publishKernel(const CheckedFunction &Kernel, const CheckedFunction &Fast,
                   const Proof &Obligations, bool Waits, const Coverage &Count,
                   const SourceFacts &Facts) {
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
  bool HasResidentClone = HasFastClone && Waits;
  if (HasResidentClone)
    limitRegisters(*createClone(Fast, F.getName() + abi::ResidentSuffix), Waits,
                   Facts);
  if (HasClone)
    Clone = createClone(Kernel, F.getName() + abi::CloneSuffix);
  CallSummary Calls = summarizeCalls(*Clone);
  bool UsesHeap =
      Calls.UsesHeap ||
      (Calls.CallsUnknown &&
       (Facts.IsRelocatable || F.getParent()->getFunction("__cucheck_malloc")));
  describe(
      Kernel, Fast, HasFastClone ? Obligations : Proof(),
      (HasClone ? KernelInfo::HasClone : 0) |
          (Kernel.IsLean ? KernelInfo::IsLean : 0) |
          (HasFastClone ? KernelInfo::HasFastClone : 0) |
          (HasResidentClone ? KernelInfo::HasResidentClone : 0) |
          (Fast.HasCertainChecks ? KernelInfo::FastCloneStops : 0) |
          (Calls.LooksUp ? KernelInfo::UsesTable : 0) |
          (Facts.IsGenerated ? KernelInfo::IsGenerated : 0) |
          (Waits ? KernelInfo::Waits : 0) |
          (UsesHeap ? KernelInfo::UsesHeap : 0) |
          (Calls.Recurses || Calls.CallsUnknown ? KernelInfo::HasOpenStack : 0),
      Count, Facts);
  if (Fast.F)
    Fast.F->eraseFromParent();
  limitRegisters(F, Waits, Facts);
}

} // namespace cucheck

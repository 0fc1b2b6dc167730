// Keeps the registers that checks cost from changing which launches fit.
//
// A kernel's clones may use as many registers as they like. Where one does not
// fit a launch, the runtime launches the kernel itself, which is therefore held
// to no more than the unchecked kernel can have needed.

#include "device/checks/bounds/Bounds.h"

#include "cucheck/abi/Kernels.h"
#include "device/core/Occupancy.h"
#include "device/model/CallSummary.h"
#include "device/model/Effects.h"
#include "device/model/Ordering.h"
#include "device/model/Roots.h"
#include "device/model/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cucheck {

/// With this many registers a thread, a block of any size can be launched.
static constexpr unsigned FullBlockRegisters = 64;
/// And with this many, a multiprocessor holds all the threads that it can.
static constexpr unsigned FullOccupancyRegisters = 32;
static constexpr unsigned MostRegisters = 255;
/// Registers are handed out in multiples of this.
static constexpr unsigned Step = 8;
static constexpr StringLiteral RegisterLimit = "nvvm.maxnreg";
static constexpr StringLiteral MinBlocks = "nvvm.minctasm";

/// Whether \p Pointer is computed from a value that changes with each iteration
/// of \p Around.
static bool movesWith(Value *Pointer, const Loop &Around) {
  SmallSetVector<Value *, 16> Sources;
  Sources.insert(Pointer);
  for (unsigned Next = 0; Next < Sources.size(); ++Next) {
    auto *I = dyn_cast<Instruction>(Sources[Next]);
    if (!I || !Around.contains(I))
      continue;
    if (isa<PHINode>(I) && I->getParent() == Around.getHeader())
      return true;
    Sources.insert_range(I->operand_values());
  }
  return false;
}

/// Whether \p A may read one address again and again. A loop that probes a hash
/// table moves on with each iteration, and so is not waiting.
static bool mayRevisit(const Access &A, const LoopInfo &Loops) {
  for (const Loop *Around = Loops.getLoopFor(A.I->getParent()); Around;
       Around = Around->getParentLoop())
    if (!movesWith(A.Pointer, *Around))
      return true;
  return !isKernel(*A.I->getFunction());
}

bool waitsForOtherBlocks(Function &F, const SourceFacts &Facts) {
  if (any_of(instructions(F),
             [](Instruction &I) { return effectsOf(I).ReadsGridBarrier; }))
    return true;
  FunctionAccesses Found = findAccesses(F);
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  // CUB waits only for blocks that have started.
  return any_of(Found.Opaque,
                [&](Instruction *I) {
                  return effectsOf(*I).HasOpaquePoll &&
                         !isWithinLaunch(*I, Facts);
                }) ||
         any_of(Found.Known, [&](const Access &A) {
           Spaces In = spacesOf(A.Pointer);
           return A.Flags & abi::Reads && (In.Global || In.Static) &&
                  strengthOf(A, Loops) == Strength::Flag &&
                  maySpinOn(*A.I, Loops) && mayRevisit(A, Loops) &&
                  !isWithinLaunch(*A.I, Facts);
         });
}

/// ptxas applies a kernel's register limit to the functions of its own file.
/// For a callee in another file, the linker can only refuse to link.
static bool mayCallOtherFiles(Function &Version, const SourceFacts &Facts) {
  if (!Facts.IsRelocatable)
    return false;
  CallSummary Calls = summarizeCalls(Version);
  return Calls.CallsUnknown ||
         any_of(drop_begin(Calls.Functions),
                [](const Function *F) { return F->isWeakForLinker(); });
}

/// What __launch_bounds__ says of the block's size, or 0.
static uint64_t boundOnThreads(const Function &Kernel) {
  uint64_t Threads = 0;
  for (StringRef Limit : {"nvvm.maxntid", "nvvm.reqntid"})
    for (StringRef Side :
         split(Kernel.getFnAttribute(Limit).getValueAsString(), ','))
      if (uint64_t Extent = 0; !Side.getAsInteger(10, Extent))
        Threads = std::max<uint64_t>(Threads, 1) * Extent;
  return Threads;
}

void prepareForLinking(Function &Version, const SourceFacts &Facts) {
  constexpr uint64_t RegistersPerMultiprocessor = 1 << 16;
  if (!Facts.IsRelocatable)
    return;
  uint64_t Limit =
      Version.getFnAttributeAsParsedInteger(RegisterLimit, MostRegisters);
  if (uint64_t Threads = Version.getFnAttributeAsParsedInteger(MinBlocks) *
                         alignTo(boundOnThreads(Version), 128))
    Limit =
        std::min(Limit, alignDown(RegistersPerMultiprocessor / Threads, Step));
  if (Limit >= FullBlockRegisters)
    return;
  Version.removeFnAttr(MinBlocks);
  Version.addFnAttr(
      RegisterLimit,
      utostr(mayCallOtherFiles(Version, Facts)
                 ? FullBlockRegisters
                 : std::max<uint64_t>(Limit, FullOccupancyRegisters)));
}

static unsigned registersFor(Type *T, const DataLayout &Layout) {
  return T->isSized() ? Layout.getTypeSizeInBits(T) / 32 : 0;
}

/// The fewest registers with which ptxas accepts all instructions that \p
/// Kernel reaches, or 0. A wgmma, for one, needs its whole accumulator in
/// registers.
static unsigned registersToAssemble(Function &Kernel) {
  constexpr unsigned MaxOrdinaryWords = 24;
  constexpr unsigned Headroom = 40;
  unsigned Needed = 0;
  for (Function *F : summarizeCalls(Kernel).Functions)
    for (Instruction &I : instructions(*F)) {
      if (!isPtx(I))
        continue;
      Effects Does = effectsOf(I);
      if (Does.SetsRegisterCount)
        return MostRegisters;
      unsigned Words = registersFor(I.getType(), F->getDataLayout());
      unsigned OperandWords = 0;
      for (Value *Operand : cast<CallBase>(I).args())
        OperandWords += registersFor(Operand->getType(), F->getDataLayout());
      Words = std::max(Words, OperandWords);
      if (Words > MaxOrdinaryWords || Does.IsWarpGroupMma)
        Needed = std::max(Needed, Words + Headroom);
    }
  return Needed;
}

/// The most that a loop of \p Kernel carries from one iteration to the next,
/// which it cannot do with fewer registers unless it spills.
static unsigned registersHeldByLoops(const Function &Kernel) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(Kernel, BackEdges);
  unsigned Most = 0;
  for (auto [Latch, Header] : BackEdges) {
    unsigned Held = 0;
    // Counters and addresses can often be derived from one another.
    for (const PHINode &Phi : Header->phis())
      if (Phi.getType()->isFPOrFPVectorTy())
        Held += registersFor(Phi.getType(), Kernel.getDataLayout());
    Most = std::max(Most, Held);
  }
  return Most;
}

static void setLimit(Function &Version, unsigned Registers,
                     const SourceFacts &Facts) {
  Registers = std::max(Registers, registersToAssemble(Version));
  // The directive would override -maxrregcount, which launch bounds do anyway.
  bool HasLowerFlag = Facts.MaxRegisters && Facts.MaxRegisters <= Registers &&
                      !boundOnThreads(Version);
  if (Registers < MostRegisters && !HasLowerFlag &&
      !Version.hasFnAttribute(RegisterLimit))
    Version.addFnAttr(RegisterLimit, utostr(Registers));
}

void limitClones(Module &M, const SourceFacts &Facts) {
  // What ptxas takes for the smallest kernel that has all its slow paths.
  constexpr unsigned GeneralRegisters = 56;
  for (Function &F : M) {
    bool IsFast = F.getName().ends_with(abi::FastSuffix);
    if (isKernel(F) && (IsFast || F.getName().ends_with(abi::CloneSuffix)) &&
        !Facts.IsRelocatable && !Facts.IsGenerated &&
        !F.hasFnAttribute(MinBlocks) && !isLibraryFunction(F, Facts) &&
        summarizeCalls(F).Functions.size() == 1)
      if (std::optional<unsigned> Registers = registersToRunWell(F))
        setLimit(F,
                 IsFast ? *Registers : std::max(*Registers, GeneralRegisters),
                 Facts);
  }
}

void limitRegisters(Function &Kernel, bool Waits, const SourceFacts &Facts) {
  // Another compiler may have built the callee, with any number of registers.
  if (Facts.IsRelocatable && summarizeCalls(Kernel).CallsUnknown)
    return;
  // Without a number of blocks in __launch_bounds__, ptxas assumes one.
  if (Waits && Kernel.getFnAttributeAsParsedInteger(MinBlocks) <= 1 &&
      !mayCallOtherFiles(Kernel, Facts) && !registersToAssemble(Kernel))
    return setLimit(Kernel, FullOccupancyRegisters, Facts);
  if (!boundOnThreads(Kernel))
    setLimit(
        Kernel,
        std::max<unsigned>(FullBlockRegisters,
                           alignTo(registersHeldByLoops(Kernel) + 1, Step)),
        Facts);
}

} // namespace cucheck

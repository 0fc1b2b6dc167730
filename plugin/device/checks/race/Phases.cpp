// Finds the shared accesses that cannot race, whatever their addresses. Threads
// that have passed the same barrier run only what can be reached from it before
// the next one. In most kernels, such a phase either writes a variable or reads
// it, and then the reads need no check.

#include "device/checks/race/Race.h"

#include "cucheck/abi/Device.h"
#include "device/model/Effects.h"
#include "device/model/Roots.h"
#include "device/model/ShadowPlaceholders.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace cucheck {
namespace {

/// A run of instructions that ends at a barrier or with its basic block.
struct Stretch {
  SmallVector<size_t, 4> Accesses;
  bool EndsAtBarrier = false;
};

} // namespace

static std::optional<SharedAccess> asSharedAccess(Instruction &I) {
  std::optional<ShadowPlaceholder> N = asShadowPlaceholder(I);
  Spaces In =
      N && N->What == ShadowEvent::Access ? spacesOf(N->Pointer) : Spaces();
  if (!In.Shared)
    return std::nullopt;
  const Value *Object = In.Variable;
  // All declarations of dynamic shared memory name the same bytes.
  if (In.Variable && In.Variable->isDeclaration())
    Object = I.getFunction();
  return SharedAccess{*N, Object,
                      !(N->accessFlags() & abi::Writes) ? SharedAccess::Read
                      : N->accessFlags() & abi::Atomic
                          ? SharedAccess::AtomicWrite
                          : SharedAccess::PlainWrite};
}

static void combine(ArrayRef<SharedAccess *> Phase) {
  SmallDenseMap<const Value *, unsigned> ByObject;
  unsigned All = 0;
  for (const SharedAccess *A : Phase) {
    ByObject[A->Object] |= A->How;
    All |= A->How;
  }
  for (SharedAccess *A : Phase)
    A->Beside |=
        A->Object ? ByObject.lookup(A->Object) | ByObject.lookup(nullptr) : All;
}

std::vector<SharedAccess>
forEachPhase(Function &Kernel, function_ref<bool(BasicBlock &)> GoesOneWay,
             function_ref<void(ArrayRef<SharedAccess *>)> Visit) {
  std::vector<SharedAccess> Accesses;
  DenseMap<const BasicBlock *, SmallVector<Stretch, 1>> Stretches;
  SmallSetVector<std::pair<BasicBlock *, size_t>, 16> Starts;
  Starts.insert({&Kernel.getEntryBlock(), 0});
  for (BasicBlock &Block : Kernel) {
    auto &Own = Stretches[&Block] = {Stretch()};
    for (Instruction &I : Block)
      if (std::optional<SharedAccess> Found = asSharedAccess(I)) {
        Own.back().Accesses.push_back(Accesses.size());
        Accesses.push_back(*Found);
      } else if (effectsOf(I).Barrier == Sync::Block) {
        Own.back().EndsAtBarrier = true;
        Starts.insert({&Block, Own.size()});
        Own.emplace_back();
      }
  }

  for (size_t Done = 0; Done < Starts.size(); ++Done) {
    auto Start = Starts[Done];
    // If all threads go the same way, each way is a phase of its own.
    if (const Stretch &First = Stretches[Start.first][Start.second];
        First.Accesses.empty() && !First.EndsAtBarrier &&
        GoesOneWay(*Start.first)) {
      for (BasicBlock *Successor : successors(Start.first))
        Starts.insert({Successor, 0});
      continue;
    }
    SmallSetVector<std::pair<const BasicBlock *, size_t>, 16> Reached;
    Reached.insert(Start);
    SmallVector<SharedAccess *> Phase;
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      auto [Block, Number] = Reached[Next];
      const Stretch &Run = Stretches[Block][Number];
      for (size_t Each : Run.Accesses)
        Phase.push_back(&Accesses[Each]);
      if (!Run.EndsAtBarrier)
        for (const BasicBlock *Successor : successors(Block))
          Reached.insert({Successor, 0});
    }
    Visit(Phase);
  }
  return Accesses;
}

bool separatePhases(Function &Kernel) {
  auto Never = [](BasicBlock &) { return false; };
  bool AreAllProved = true;
  for (const SharedAccess &A : forEachPhase(Kernel, Never, combine)) {
    bool IsSafe = A.Beside == A.How && A.How != SharedAccess::PlainWrite;
    AreAllProved &= IsSafe || A.N.Flags & ShadowPlaceholder::IsProvedAtLaunch;
    A.N.addFlags(
        (IsSafe ? ShadowPlaceholder::IsSafe : 0) |
        (A.Beside & SharedAccess::Read ? 0 : ShadowPlaceholder::HasNoReaders));
  }
  return AreAllProved;
}

} // namespace cucheck

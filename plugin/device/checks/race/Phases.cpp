// Finds the shared accesses that cannot race, whatever their addresses. Threads
// that have passed the same barrier run only what can be reached from it before
// the next one. In most kernels, such a phase either writes a variable or reads
// it, and then the reads need no check.

#include "device/checks/race/Race.h"

#include "cucheck/abi/Abi.h"
#include "device/model/Effects.h"
#include "device/model/Roots.h"
#include "device/model/ShadowPlaceholders.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace cucheck {
namespace {

enum AccessKind : unsigned { Read = 1, PlainWrite = 2, AtomicWrite = 4 };

struct SharedAccess {
  ShadowPlaceholder N;
  /// Null if it may be any variable.
  const Value *Object;
  AccessKind How;
  /// What else may happen to the object in a phase that this is in.
  unsigned Beside = 0;
};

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
                      !(N->accessFlags() & abi::Writes) ? Read
                      : N->accessFlags() & abi::Atomic  ? AtomicWrite
                                                        : PlainWrite};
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

void separatePhases(Function &Kernel) {
  std::vector<SharedAccess> Accesses;
  DenseMap<const BasicBlock *, SmallVector<Stretch, 1>> Stretches;
  SmallVector<std::pair<const BasicBlock *, size_t>> Starts{
      {&Kernel.getEntryBlock(), 0}};
  for (BasicBlock &Block : Kernel) {
    auto &Own = Stretches[&Block] = {Stretch()};
    for (Instruction &I : Block)
      if (std::optional<SharedAccess> Found = asSharedAccess(I)) {
        Own.back().Accesses.push_back(Accesses.size());
        Accesses.push_back(*Found);
      } else if (effectsOf(I).Barrier == Sync::Block) {
        Own.back().EndsAtBarrier = true;
        Starts.emplace_back(&Block, Own.size());
        Own.emplace_back();
      }
  }

  for (auto Start : Starts) {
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
    combine(Phase);
  }

  for (const SharedAccess &A : Accesses)
    A.N.addFlags((A.Beside == A.How && A.How != PlainWrite
                      ? ShadowPlaceholder::IsSafe
                      : 0) |
                 (A.Beside & Read ? 0 : ShadowPlaceholder::HasNoReaders));
}

} // namespace cucheck

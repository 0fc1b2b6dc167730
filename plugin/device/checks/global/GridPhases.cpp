// Threads that have passed the same number of grid syncs are in the same phase.
// They need not have passed the same calls, so a phase starts from all that
// may have ended the one before.

#include "device/checks/global/GlobalRaces.h"
#include "device/model/CallSummary.h"

#include "llvm/IR/CFG.h"

#include <set>

using namespace llvm;

namespace cucheck {

/// The instructions at which a phase may start.
using PhaseStarts = std::set<Instruction *>;

/// Fills \p Phase, and returns the starts of the next.
static PhaseStarts followPhase(const PhaseStarts &Starts, GridPhase &Phase) {
  PhaseStarts Next;
  SmallSetVector<Instruction *, 16> Runs(from_range, Starts);
  for (size_t Done = 0; Done < Runs.size(); ++Done)
    for (Instruction *I = Runs[Done]; I; I = I->getNextNode()) {
      std::optional<ShadowPlaceholder> N = asShadowPlaceholder(*I);
      if (N && N->What == ShadowEvent::GridSync) {
        Next.insert(I->getNextNode());
        break;
      }
      if (N && N->What == ShadowEvent::GlobalAccess)
        Phase.insert(I);
      if (I->isTerminator())
        for (BasicBlock *Successor : successors(I))
          Runs.insert(&Successor->front());
    }
  return Next;
}

static bool mayCallGridSync(Function &Kernel) {
  CallSummary Calls = summarizeCalls(Kernel);
  return Calls.CallsUnknown ||
         any_of(drop_begin(Calls.Functions),
                [](Function *F) { return syncsGrid(*F); });
}

SmallVector<GridPhase, 1> findGridPhases(Function &Kernel) {
  constexpr size_t MaxPhases = 64;
  SmallVector<GridPhase, 1> Phases;
  std::set<PhaseStarts> Seen{{}};
  PhaseStarts Starts{&Kernel.getEntryBlock().front()};
  while (Phases.size() <= MaxPhases && Seen.insert(Starts).second)
    Starts = followPhase(Starts, Phases.emplace_back());
  if (Phases.size() == 1 ||
      (Phases.size() <= MaxPhases && !mayCallGridSync(Kernel)))
    return Phases;
  GridPhase All;
  for (const ShadowPlaceholder &N : globalPlaceholdersOf(Kernel))
    All.insert(N.Call);
  return {All};
}

} // namespace cucheck

// The part of Block that acts between rounds, when every thread that has not
// ended is waiting.

#include "cucheck/abi/Deadlock.h"
#include "kernel/Block.h"

#include <cxxabi.h>

namespace cucheck::cpu {

void Block::resume(unsigned Warp, uint32_t Lanes, uint32_t Waits::*Reason) {
  Warps[Warp].*Reason &= ~Lanes;
  forEachLane(Lanes,
              [&](unsigned Lane) { Ready.push_back(Warp * WarpSize + Lane); });
}

/// Completes the warp functions that all lanes of their mask have reached.
/// \p Alive has the lanes that had not exited when the round ended.
void Block::settleExchanges(unsigned Warp, uint32_t Alive) {
  const WarpRequest *Lanes = &Requests[Warp * WarpSize];
  for (uint32_t Left = Warps[Warp].Exchange; Left;) {
    const WarpRequest &First = Lanes[__builtin_ctz(Left)];
    uint32_t Group = 0;
    forEachLane(Left, [&](unsigned Lane) {
      if (Lanes[Lane].Op == First.Op && Lanes[Lane].Mask == First.Mask)
        Group |= 1U << Lane;
    });
    Left &= ~Group;
    if (Group != (First.Mask & Alive))
      continue;
    uint64_t Results[WarpSize];
    computeWarpOp(Lanes, Group, Results);
    forEachLane(Group, [&](unsigned Lane) {
      Fibers[Warp * WarpSize + Lane].Result = Results[Lane];
    });
    resume(Warp, Group, &Waits::Exchange);
  }
}

/// As on a GPU, a barrier counts whole warps, and not threads that have ended.
void Block::settleBarrier(Barrier &B, const uint32_t *Alive) {
  uint32_t Full = 0;
  unsigned Needed = B.Expected / WarpSize;
  unsigned NumArrived = 0;
  for (unsigned W = 0; W < NumWarps; ++W) {
    bool IsFull = !(Alive[W] & ~B.Arrived[W]);
    if (!IsFull && !B.Expected)
      return;
    if (IsFull && B.Arrived[W] && (Needed || !B.Expected)) {
      Full |= 1U << W;
      Needed -= B.Expected != 0;
      NumArrived += __builtin_popcount(B.Arrived[W]);
    }
  }
  if (Needed)
    return;
  uint32_t Result = B.Op == BarrierOp::And  ? B.NumTrue == NumArrived
                    : B.Op == BarrierOp::Or ? B.NumTrue != 0
                                            : B.NumTrue;
  forEachLane(Full, [&](unsigned W) {
    if (B.Op != BarrierOp::Sync)
      forEachLane(B.Waiting[W], [&](unsigned Lane) {
        Fibers[W * WarpSize + Lane].Result = Result;
      });
    resume(W, B.Waiting[W], &Waits::Barrier);
    B.Arrived[W] = B.Waiting[W] = 0;
  });
  B.NumTrue = 0;
  B.Op = BarrierOp::Sync;
}

/// Lanes that are earliest in the code go first, and so catch up with the rest.
void Block::settleConvergence(unsigned Warp, bool Everyone) {
  Fiber *Lanes = &Fibers[Warp * WarpSize];
  while (uint32_t Left = Warps[Warp].Convergence) {
    const Site *First = nullptr;
    uint32_t Group = 0;
    forEachLane(Left, [&](unsigned Lane) {
      if (!First || Lanes[Lane].At->Order < First->Order) {
        First = Lanes[Lane].At;
        Group = 0;
      }
      if (Lanes[Lane].At == First)
        Group |= 1U << Lane;
    });
    forEachLane(Group, [&](unsigned Lane) { Lanes[Lane].Result = Group; });
    resume(Warp, Group, &Waits::Convergence);
    if (!Everyone)
      break;
  }
}

void Block::settle() {
  // Every so many rounds all lanes run, in case the earliest wait for the
  // others.
  constexpr uint64_t FairRound = 1024;
  Ready.clear();
  NextReady = 0;
  uint32_t Alive[MaxWarps];
  uint32_t Anyone = 0;
  for (unsigned W = 0; W < NumWarps; ++W)
    Anyone |= Alive[W] = Warps[W].all();
  if (!Anyone)
    return;
  // Two polls in one loop may overwrite each other's slot of Polls::Seen, which
  // hides the spin. So a block that runs long is also examined regularly.
  constexpr uint64_t WatchfulRound = 64;
  if (std::exchange(SawSpin, false) ||
      (Round > FairRound && Round % WatchfulRound == 0 && !Polled.empty()))
    watchSpinning();
  if (uint32_t Pause = std::exchange(PauseNanoseconds, 0))
    pauseFor(std::chrono::nanoseconds(Pause));

  uint32_t Fair = std::exchange(Restless, 0);
  if (++Round % FairRound == 0)
    Fair = ~0U;
  forEachLane(BarriersInUse,
              [&](unsigned Id) { settleBarrier(Barriers[Id], Alive); });
  for (unsigned W = 0; W < NumWarps; ++W) {
    settleExchanges(W, Alive[W]);
    if (bool IsFair = Fair >> W & 1; IsFair || Warps[W].all() == Alive[W])
      settleConvergence(W, IsFair);
    resume(W, Warps[W].Turn, &Waits::Turn);
  }
  if (Ready.empty())
    reportDeadlock("its threads wait for each other");
}

void Block::watchSpinning() {
  if (!Spin)
    Spin.emplace(Owner);
  if (!Spin->wantsSample())
    return;
  // Hash the state of all threads. Their registers are saved on their stacks.
  uint64_t State = 0;
  for (unsigned W = 0; W < NumWarps; ++W)
    forEachLane(Warps[W].all(), [&](unsigned Lane) {
      const Fiber &F = Fibers[W * WarpSize + Lane];
      for (const auto *Word = static_cast<const uint64_t *>(F.Context);
           addressOf(Word) < F.StackTop; ++Word)
        State = mix(State, *Word);
      for (uint64_t Seen : Polled[W * WarpSize + Lane].Seen)
        State = mix(State, Seen);
    });
  if (Spin->isStuck(State, /*HostMayEndIt=*/PollsHost))
    reportDeadlock("it spins, and nothing is left to change what it reads");
}

static std::string kernelName(const Kernel &Code) {
  std::string Name = Code.Name;
  // Clones and file-local kernels have suffixes.
  for (const char *Suffix : {"__cucheck", "__intern__"})
    Name = Name.substr(0, Name.rfind(Suffix));
  std::unique_ptr<char, void (*)(void *)> Demangled(
      ::abi::__cxa_demangle(Name.c_str(), nullptr, nullptr, nullptr),
      std::free);
  return Demangled ? Demangled.get() : Name;
}

void Block::reportDeadlock(const std::string &Why) const {
  struct Group {
    const char *Where, *What;
    unsigned First, Count;
    std::string Text = {};
  };
  const std::pair<uint32_t Waits::*, const char *> Reasons[] = {
      {&Waits::Turn, "for memory to change"},
      {&Waits::Convergence, "for shared memory to change"},
      {&Waits::Exchange, "for the other lanes of the mask"},
      {&Waits::Barrier, "at a barrier"}};
  std::vector<Group> Groups;
  for (const auto &[Reason, What] : Reasons)
    for (unsigned Rank = 0; Rank < NumThreads; ++Rank) {
      if (!(Warps[Rank / WarpSize].*Reason >> Rank % WarpSize & 1))
        continue;
      Group New{Fibers[Rank].At->Where, What, Rank, 1};
      auto Known = std::ranges::find_if(Groups, [&](const Group &G) {
        return !std::strcmp(G.Where, New.Where) && G.What == New.What;
      });
      if (Known == Groups.end())
        Groups.push_back(New);
      else
        ++Known->Count;
    }

  std::vector<abi::WaitingGroup> Waiting;
  for (Group &G : Groups) {
    G.Text =
        cat("thread ", coordinates(Threads[G.First].Index),
            G.Count > 1 ? cat(" and ", G.Count - 1, " more wait") : " waits",
            " here ", G.What);
    Waiting.push_back({G.Where, G.Text.c_str()});
  }
  std::string Name = kernelName(*Request.Code);
  std::string Index = coordinates(__cucheck_cpu_registers.BlockIndex);
  abi::Deadlock Found{Why.c_str(), Name.c_str(), Index.c_str(), Waiting.size(),
                      Waiting.data()};
  flushKernelOutput();
  __cucheck_report_deadlock(&Found);
  std::abort();
}

} // namespace cucheck::cpu

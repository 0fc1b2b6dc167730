#include "kernel/Block.h"

#include <boost/context/detail/fcontext.hpp>

__thread cucheck::abi::cpu::Registers __cucheck_cpu_registers;

namespace cucheck::cpu {

// Boost's fiber class unwinds a stack that is abandoned, and a kernel's frames
// cannot be unwound; so this uses the layer below it.
namespace fibers = boost::context::detail;

struct FiberSwitch {
  /// The side that is resumed stores the context of the one that left.
  static void arrive(fibers::transfer_t From) {
    if (From.data)
      *static_cast<void **>(From.data) = From.fctx;
  }

  static void start(fibers::transfer_t From) {
    arrive(From);
    Block &B = Block::current();
    B.Request.Code->Run(pointerTo(B.Memory.localWindow()));
    B.exitThread();
  }
};

Block::Block(Grid &Owner)
    : Owner(Owner), Request(*Owner.Request),
      NumThreads(Request.Block.x * Request.Block.y * Request.Block.z),
      NumWarps(alignUp(NumThreads, WarpSize) / WarpSize), Fibers(NumThreads),
      Requests(NumThreads) {
  const dim3 &Size = Request.Block;
  Threads.reserve(NumThreads);
  for (uint32_t Z = 0; Z < Size.z; ++Z)
    for (uint32_t Y = 0; Y < Size.y; ++Y)
      for (uint32_t X = 0; X < Size.x; ++X)
        Threads.push_back(
            {{X, Y, Z}, static_cast<uint16_t>(Threads.size()), 0});
  Ready.reserve(NumThreads);
  std::copy(Request.Parameters.begin(), Request.Parameters.end(),
            pointerTo(Memory.localWindow()));

  Registers &R = __cucheck_cpu_registers;
  R.End = Threads.data() + NumThreads;
  std::memcpy(R.BlockSize, &Size, sizeof(R.BlockSize));
  std::memcpy(R.GridSize, &Request.Grid, sizeof(R.GridSize));
  R.DynamicSharedBytes = Request.SharedBytes;
  R.TotalSharedBytes = Request.SharedBytes + Request.Code->StaticSharedBytes;
  R.NumProcessors = options().Threads;
  R.Processor = Memory.index() % R.NumProcessors;
  R.Arena = arena().Base;
  R.Present = arena().Present;
  R.SharedWindow = Memory.sharedWindow();
  R.LocalWindow = Memory.localWindow();
  R.GridId = addressOf(&Owner);
  Running = this;
}

void Block::run(uint64_t Number) {
  Registers &R = __cucheck_cpu_registers;
  R.BlockIndex[0] = Number % R.GridSize[0];
  R.BlockIndex[1] = Number / R.GridSize[0] % R.GridSize[1];
  R.BlockIndex[2] = Number / R.GridSize[0] / R.GridSize[1];
  R.Next = Threads.data();
  std::memset(pointerTo(R.SharedWindow + ReservedSharedOffset), 0,
              ReservedSharedBytes);
  NumStacks = 0;
  Round = 0;
  do {
    switchAway(&Scheduler);
    if (queue().firstError())
      break;
    settle();
  } while (!Ready.empty());

  for (; BarriersInUse; BarriersInUse &= BarriersInUse - 1)
    Barriers[__builtin_ctz(BarriersInUse)] = {};
  Polled.clear();
  Spin.reset();
  PollsHost = false;
}

void Block::switchAway(void **Save) {
  Registers &R = __cucheck_cpu_registers;
  void *Target = Scheduler;
  uint64_t Top = 0;
  if (R.Next != R.End) {
    Top = Memory.stackTop(NumStacks++);
    Target = fibers::make_fcontext(pointerTo(Top), Workspace::StackBytes,
                                   FiberSwitch::start);
  } else if (NextReady < Ready.size()) {
    unsigned Next = Ready[NextReady++];
    R.Current = &Threads[Next];
    Top = Fibers[Next].StackTop;
    Target = Fibers[Next].Context;
  }
  R.StackLimit = Top - Workspace::StackBytes + Workspace::StackReserve;
  FiberSwitch::arrive(fibers::jump_fcontext(Target, Save));
}

uint64_t Block::wait(uint32_t Waits::*Reason, const Site *At) {
  unsigned Rank = rank();
  Fiber &Own = Fibers[Rank];
  Own.At = At;
  Own.StackTop = __cucheck_cpu_registers.StackLimit + Workspace::StackBytes -
                 Workspace::StackReserve;
  Warps[Rank / WarpSize].*Reason |= 1U << Rank % WarpSize;
  switchAway(&Own.Context);
  return Own.Result;
}

void Block::exitThread() {
  switchAway(nullptr);
  __builtin_unreachable();
}

void Block::fail(cudaError_t Error) {
  queue().fail(Error);
  fibers::jump_fcontext(Scheduler, nullptr);
  __builtin_unreachable();
}

uint32_t Block::barrier(BarrierOp Op, uint32_t Id, uint32_t Count,
                        uint32_t Predicate, const Site *At) {
  if (Id >= NumBarriers || Count % WarpSize)
    fail(cudaErrorIllegalInstruction);
  Barrier &B = Barriers[Id];
  unsigned Rank = rank();
  uint32_t Lane = 1U << Rank % WarpSize;
  BarriersInUse |= 1U << Id;
  B.Expected = Count;
  B.NumTrue += Predicate;
  B.Arrived[Rank / WarpSize] |= Lane;
  if (Op == BarrierOp::Arrive)
    return 0;
  B.Op = std::max(B.Op, Op);
  B.Waiting[Rank / WarpSize] |= Lane;
  return wait(&Waits::Barrier, At);
}

uint64_t Block::exchange(const WarpRequest &Asked, const Site *At) {
  Requests[rank()] = Asked;
  Requests[rank()].Mask |= 1U << rank() % WarpSize;
  return wait(&Waits::Exchange, At);
}

uint32_t Block::converge(const Site *At) {
  return wait(&Waits::Convergence, At);
}

bool Block::notePoll(const void *Usable, const Site *At) {
  if (Polled.empty())
    Polled.resize(NumThreads);
  Polls &Own = Polled[rank()];
  uint64_t Address = addressOf(Usable);
  uint64_t Seen = mix(addressOf(At), Address);
  if (Usable)
    Seen = mix(Seen,
               __atomic_load_n(reinterpret_cast<const uint64_t *>(Address & -8),
                               __ATOMIC_RELAXED));
  uint64_t Offset = Address - __cucheck_cpu_registers.Arena;
  PollsHost |= Usable && (Offset >= 2 * UsableBit ||
                          Offset - Arena::HostStart < Arena::HostBytes);
  if (std::exchange(Own.Seen[At->Order % std::size(Own.Seen)], Seen) != Seen)
    return false;
  SawSpin = true;
  return true;
}

void Block::poll(const void *Usable, const Site *At) {
  constexpr unsigned PollsPerTurn = 256;
  if (notePoll(Usable, At) || ++Polled[rank()].Count % PollsPerTurn == 0)
    wait(&Waits::Turn, At);
}

void Block::step(const void *Read, const Site *At) {
  // A lane that reads the same value here again may be waiting for lanes that
  // are further on in the code, so let those run too.
  if (Read && notePoll(Read, At))
    Restless |= 1U << rank() / WarpSize;
  converge(At);
}

void Block::shareTime(const Site *At) {
  constexpr unsigned ReadsPerTurn = 64;
  if (++NumClockReads % ReadsPerTurn == 0)
    wait(&Waits::Turn, At);
}

void Block::sleep(uint32_t Nanoseconds, const Site *At) {
  constexpr uint32_t Longest = 1000000;
  PauseNanoseconds = std::max(PauseNanoseconds, std::min(Nanoseconds, Longest));
  notePoll(nullptr, At);
  SawSpin = true;
  wait(&Waits::Turn, At);
}

} // namespace cucheck::cpu

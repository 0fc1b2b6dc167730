// Runs the threads of one block at a time, on one host thread.
//
// Threads run one after another on one stack until one has to wait; the next
// then gets a stack of its own. Once every thread is waiting or has ended, a
// round is over: the scheduler sees which waits are satisfied, and resumes
// those threads in order.

#ifndef CUCHECK_CPU_KERNEL_BLOCK_H
#define CUCHECK_CPU_KERNEL_BLOCK_H

#include "kernel/Launch.h"
#include "kernel/Spinning.h"
#include "kernel/Workspace.h"

namespace cucheck::cpu {

//===-- Warp.cpp ----------------------------------------------------------===//

/// One lane's part in an operation.
struct WarpRequest {
  WarpOp Op;
  uint32_t Mask;
  uint64_t Value;
  uint32_t Lane;
  uint32_t Clamp;
};

template <typename Visitor> void forEachLane(uint32_t Lanes, Visitor Visit) {
  for (; Lanes; Lanes &= Lanes - 1)
    Visit(static_cast<unsigned>(__builtin_ctz(Lanes)));
}

/// Fills in the results of the lanes in \p Group, which all ask for the same.
void computeWarpOp(const WarpRequest *Lanes, uint32_t Group, uint64_t *Results);

//===-- Block.cpp ---------------------------------------------------------===//

class Block {
public:
  explicit Block(Grid &Owner);

  void run(uint64_t Number);

  // The rest is for the thread that is running.
  static Block &current() { return *Running; }

  uint32_t barrier(BarrierOp Op, uint32_t Id, uint32_t Count,
                   uint32_t Predicate, const Site *At);
  uint64_t exchange(const WarpRequest &Request, const Site *At);
  /// Waits for the lanes that are behind, and returns those that are here.
  uint32_t converge(const Site *At);
  /// Yields to other threads if this one seems to be spinning on \p Usable.
  void poll(const void *Usable, const Site *At);
  /// Keeps the warp in lockstep at an access to volatile shared memory. \p Read
  /// is the address that is read, or null for a write.
  void step(const void *Read, const Site *At);
  /// Yields now and then, so that threads which spin on the clock all advance.
  void shareTime(const Site *At);
  void sleep(uint32_t Nanoseconds, const Site *At);
  [[noreturn]] void exitThread();
  [[noreturn]] void fail(cudaError_t Error);

  /// A cache: the pages of registered memory that were accessed last.
  uint64_t RegisteredStart = 0, RegisteredSize = 0;

private:
  static constexpr unsigned MaxWarps = MaxBlockThreads / WarpSize;
  static constexpr unsigned NumBarriers = 16;

  struct Fiber {
    void *Context;
    uint64_t StackTop;
    const Site *At;
    uint64_t Result;
  };

  /// Hashes of the address and value of a thread's latest polls, for a few
  /// sites.
  struct Polls {
    uint64_t Seen[4];
    unsigned Count;
  };

  /// For each reason to wait, a mask of the lanes that do.
  struct Waits {
    uint32_t Barrier, Exchange, Convergence, Turn;

    uint32_t all() const { return Barrier | Exchange | Convergence | Turn; }
  };

  struct Barrier {
    uint32_t Arrived[MaxWarps], Waiting[MaxWarps];
    uint32_t Expected, NumTrue;
    BarrierOp Op;
  };

  friend struct FiberSwitch;

  unsigned rank() const { return __cucheck_cpu_registers.Current->Rank; }
  uint64_t wait(uint32_t Waits::*Reason, const Site *At);
  void switchAway(void **Save);
  /// Records a poll. Returns whether it read the same as the last poll at
  /// \p At.
  bool notePoll(const void *Usable, const Site *At);

  void resume(unsigned Warp, uint32_t Lanes, uint32_t Waits::*Reason);
  void settle();
  void settleExchanges(unsigned Warp, uint32_t Alive);
  void settleBarrier(Barrier &B, const uint32_t *Alive);
  void settleConvergence(unsigned Warp, bool Everyone);
  void watchSpinning();
  [[noreturn]] void reportDeadlock(const std::string &Why) const;

  static inline __thread Block *Running
      __attribute__((tls_model("initial-exec")));

  Grid &Owner;
  const LaunchRequest &Request;
  Workspace Memory;
  unsigned NumThreads, NumWarps;
  std::vector<Thread> Threads;
  std::vector<Fiber> Fibers;
  std::vector<WarpRequest> Requests;
  std::vector<Polls> Polled;
  Waits Warps[MaxWarps] = {};
  Barrier Barriers[NumBarriers] = {};
  uint32_t BarriersInUse = 0;

  /// The threads to resume in this round.
  std::vector<uint16_t> Ready;
  size_t NextReady = 0;
  unsigned NumStacks = 0;
  void *Scheduler = nullptr;
  uint64_t Round = 0;
  unsigned NumClockReads = 0;

  bool SawSpin = false;
  /// The warps with a lane that spins on shared memory. In the next round all
  /// their lanes run, and not only those that are earliest in the code.
  uint32_t Restless = 0;
  bool PollsHost = false;
  uint32_t PauseNanoseconds = 0;
  std::optional<SpinWatch> Spin;
};

} // namespace cucheck::cpu

#endif

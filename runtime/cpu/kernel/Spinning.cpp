#include "kernel/Spinning.h"

#include "kernel/Workspace.h"

#include <thread>

using namespace std::chrono_literals;

namespace cucheck::cpu {

/// The blocks that only another block could get going again.
static std::atomic<unsigned> NumStalled{0};

void pauseFor(Clock::duration Time) {
  if (Time >= 50us)
    return std::this_thread::sleep_for(Time);
  for (auto End = Clock::now() + Time; Clock::now() < End;) {
  }
}

void SpinWatch::setStalled(bool Now) {
  NumStalled += Now - std::exchange(IsStalled, Now);
}

bool SpinWatch::wantsSample() {
  if (++NumRounds % 8)
    return false;
  // With more blocks than cores, the awaited one may need this core.
  if (Workspace::numInUse() > options().Threads)
    std::this_thread::yield();
  return Clock::now() - LastSample >= 200us;
}

bool SpinWatch::isStuck(uint64_t State, bool HostMayEndIt) {
  constexpr size_t MaxStates = 4096;
  if (States.size() == MaxStates)
    States.clear();
  bool Recurs = !States.insert(State).second;
  setStalled(Recurs && !HostMayEndIt);
  // A thread that counts its tries never repeats a state, so start more blocks
  // for it too, after a delay.
  bool CanWiden = Owner.widen(Recurs ? 0ms : 20ms);
  if (Recurs)
    std::this_thread::sleep_for(200us);
  LastSample = Clock::now();
  if (CanWiden || NumStalled < Workspace::numInUse() ||
      !queue().dependsOnKernels())
    LastHope = LastSample;
  uint64_t Limit = options().DeadlockSeconds;
  return Limit && LastSample - LastHope > std::chrono::seconds(Limit);
}

} // namespace cucheck::cpu
